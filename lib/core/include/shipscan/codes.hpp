// The stable codes that findings carry, shared by every language and serializer.
#pragma once

#include <cstdint>
#include <string_view>

namespace shipscan {

enum class Severity : std::uint8_t { error, warning };

/// When one library object fails in several ways, its finding takes the code that comes first here.
enum class Code : std::uint8_t {
  tls_context,
  socket,
  connection,
  file_handle,
  lock,
  thread,
  device_handle,
  opaque_pointer,
  raw_pointer,
  dangling_pointer,
  no_debug_info,
  ambiguous_type,
  unsupported_type,
  unregistered_type,
  autograd_graph,
  generator,
  local_object,
  not_importable,
  too_deep,
  reducer_raised,
  load_fails,
  unpicklable,
  device_mismatch,
  payload_too_large,
  shm_exhausted,
  fork_after_cuda,
  large_capture,
  oversized_view,
  duplicated_data,
  skipped_member,
  global_changed,
  fork_shared_handle,
  estimated_size,
  not_verified,
  needs_run,
  no_main_guard,
  stale_copy,
  missing_module,
  repeated_draws,
  shared_offset,
  fork_held_lock,
  shared_weights,
  lost_attribute,
  value_changed,
  identity_lost,
  stored_hash,
  stored_address,
  too_many_descriptors,
  copy_on_read,
  resent_payload,
  cuda_ipc_handle,
  fork_after_driver,
  guessed_extent,
};

struct CodeInfo {
  Code code;
  std::string_view name;  ///< As printed and as written in JSON: "tls-context".
  Severity severity;
  std::string_view message;  ///< The headline, where a finding has no more exact one.
  std::string_view help;     ///< The fix, where a finding has no more exact one.
};

[[nodiscard]] const CodeInfo& info(Code code);

}  // namespace shipscan
