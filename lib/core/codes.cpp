#include "core/codes.hpp"

#include <algorithm>
#include <array>
#include <cstddef>

namespace shipscan {
namespace {

constexpr Severity kError = Severity::error;
constexpr Severity kWarning = Severity::warning;

constexpr auto kCodes = std::to_array<CodeInfo>({
    {Code::tls_context, "tls-context", kError, "a TLS context cannot leave its process",
     "ship the settings (host, certificate paths) and create the client on the worker"},
    {Code::socket, "socket", kError, "an open socket cannot leave its process",
     "ship the address and connect on the worker, or capture only the members that the task reads"},
    {Code::connection, "connection", kError, "a live connection cannot leave its process",
     "ship the address and connect on the worker"},
    {Code::file_handle, "file-handle", kError, "an open file cannot leave its process",
     "ship the path and open it on the worker, or close it before shipping"},
    {Code::lock, "lock", kError, "a held lock cannot leave its process",
     "release it before shipping, or copy the data that it guards and ship the copy"},
    {Code::thread, "thread", kError, "a thread cannot leave its process",
     "join it before shipping, or start it on the worker"},
    {Code::device_handle, "device-handle", kError, "a GPU handle is valid only in the process that created it",
     "create it on the worker, after the worker has chosen its device"},
    {Code::opaque_pointer, "opaque-pointer", kError, "nothing says what this pointer points at",
     "give it its real type, or leave it null and set it on the worker"},
    {Code::raw_pointer, "raw-pointer", kError, "nothing says how many elements this pointer points at",
     "use a container or a span, or declare the pointer's extent"},
    {Code::dangling_pointer, "dangling-pointer", kError, "this points at memory that holds no object",
     "initialise it or set it to null; if it is a captured reference, capture by value"},
    {Code::no_debug_info, "no-debug-info", kError, "the program's debug info does not describe this type",
     "compile with debug info, and do not strip it"},
    {Code::ambiguous_type, "ambiguous-type", kError, "the type of this value cannot be told for sure",
     "give the candidate types different names"},
    {Code::unsupported_type, "unsupported-type", kError, "shipscan cannot read this type",
     "ship the data in a standard container and build this value on the worker"},
    {Code::unregistered_type, "unregistered-type", kError, "the serializer does not know this derived class",
     "register the class with the serializer"},
    {Code::autograd_graph, "autograd-graph", kError, "a tensor's autograd history cannot leave its process",
     "ship tensor.detach(), or compute the tensor on the worker"},
    {Code::generator, "generator", kError, "a running generator cannot be serialized",
     "ship a list, or the function that makes the generator"},
    {Code::local_object, "local-object", kError, "the receiver cannot look up a local function or class by name",
     "define it at the top level of a module"},
    {Code::not_importable, "not-importable", kError, "the receiver cannot import this name",
     "define it in a module that the receiver can import"},
    {Code::too_deep, "too-deep", kError, "this is nested deeper than the serializer can follow",
     "flatten the chain into a list"},
    {Code::reducer_raised, "reducer-raised", kError, "this object's own serialization code failed",
     "fix that code, or leave the object out"},
    {Code::load_fails, "load-fails", kError, "this can be written, but the receiver cannot load it",
     "make the object constructible from the state that it saves"},
    {Code::unpicklable, "unpicklable", kError, "the serializer refuses this object",
     "leave it out, and create it on the worker"},
    {Code::device_mismatch, "device-mismatch", kError, "the receiver has no such device",
     "move the data to the CPU, or give the receiver a GPU"},
    {Code::payload_too_large, "payload-too-large", kError, "the payload is over its size budget",
     "load the largest contributors on the worker, or raise the budget"},
    {Code::shm_exhausted, "shm-exhausted", kError, "the data in flight does not fit in shared memory",
     "enlarge /dev/shm, or use fewer workers or smaller batches"},
    {Code::fork_after_cuda, "fork-after-cuda", kError, "a child forked after CUDA was initialised cannot use it",
     "start workers by spawning"},
    {Code::large_capture, "large-capture", kWarning, "one captured value makes the payload large",
     "capture only the part that the task needs, or load it on the worker"},
    {Code::oversized_view, "oversized-view", kWarning, "a view drags its whole storage along",
     "ship a copy of the view, which has a storage of its own"},
    {Code::duplicated_data, "duplicated-data", kWarning, "the same data is written more than once",
     "ship one copy, and take the views on the worker"},
    {Code::skipped_member, "skipped-member", kWarning, "the type's serialization code leaves this member out",
     "serialize it too, or set it on the worker"},
    {Code::global_changed, "global-changed", kWarning, "the worker will see this global's initial value",
     "capture its value in the task"},
    {Code::fork_shared_handle, "fork-shared-handle", kWarning, "forked workers would share this handle",
     "open it in each worker"},
    {Code::estimated_size, "estimated-size", kWarning, "this size is an estimate",
     "serialize the value to learn its exact size"},
    {Code::not_verified, "not-verified", kWarning,
     "the trial load could not be given the definitions in the main script",
     "move the classes and functions that this uses to a module, and verify again"},
    {Code::needs_run, "needs-run", kWarning, "only a run can tell whether this can be shipped",
     "call shipscan::require() on the task where it is shipped, or in a test"},
    {Code::no_main_guard, "no-main-guard", kError,
     "a worker imports the script, whose top-level code then starts workers again",
     "move the code that starts workers under `if __name__ == \"__main__\":`"},
    {Code::stale_copy, "stale-copy", kWarning, "running workers keep their own copy, which has not changed",
     "keep the value in shared memory, or start the workers again after changing it"},
    {Code::missing_module, "missing-module", kWarning,
     "this travels by the name of a module that the worker cannot import",
     "put the module's folder on the workers' path, or send the module by value"},
    {Code::repeated_draws, "repeated-draws", kWarning, "copies of this generator give the same random numbers",
     "seed it anew in each worker"},
    {Code::shared_offset, "shared-offset", kWarning,
     "forked workers move one file offset, so each can read the other's data",
     "open the file in each worker, or read with os.pread()"},
    {Code::fork_held_lock, "fork-held-lock", kWarning,
     "this lock was held at the fork, and no thread of the child will release it",
     "make a new lock in the child, or start workers by spawning"},
    {Code::shared_weights, "shared-weights", kWarning, "several processes train the same weights in shared memory",
     "copy the model in each process"},
    {Code::lost_attribute, "lost-attribute", kWarning, "this attribute does not travel",
     "save it in __reduce__, or ship it beside the object"},
    {Code::value_changed, "value-changed", kWarning, "the loaded copy differs from the original here",
     "make the object's serialization code save this value"},
    {Code::identity_lost, "identity-lost", kWarning, "this marker arrives as a copy, so comparing it with `is` fails",
     "use a member of an enum, which arrives as itself"},
    {Code::stored_hash, "stored-hash", kWarning, "this stored hash is wrong in another process",
     "compute the hash in __hash__, or leave it out in __getstate__"},
    {Code::stored_address, "stored-address", kWarning,
     "this integer is an address, which means nothing in another process",
     "ship what the native object is made from, and create it on the worker"},
    {Code::too_many_descriptors, "too-many-descriptors", kWarning,
     "each shared tensor takes a descriptor, and there are too few",
     "ship one large tensor, and take views of it on the worker"},
    {Code::copy_on_read, "copy-on-read", kWarning, "each forked worker copies these objects by reading them",
     "keep the data in arrays"},
    {Code::resent_payload, "resent-payload", kWarning, "this is sent again with every task",
     "send it once, with the pool's initializer"},
    {Code::cuda_ipc_handle, "cuda-ipc-handle", kWarning,
     "this travels as a handle to its producer's GPU memory, which ends with that process",
     "ship tensor.cpu(), or keep the producer alive until the receiver has finished"},
    {Code::fork_after_driver, "fork-after-driver", kWarning,
     "the CUDA driver was started before the fork, so the child cannot use it", "start workers by spawning"},
    {Code::guessed_extent, "guessed-extent", kWarning, "nothing says for sure what this pointer covers",
     "use a container, a span or an index, or declare the pointer's extent"},
});

constexpr bool in_enum_order() {
  for (std::size_t i = 0; i < kCodes.size(); ++i) {
    if (static_cast<std::size_t>(kCodes[i].code) != i) return false;
  }
  return true;
}
static_assert(in_enum_order(), "info() indexes the table by code");

}  // namespace

std::span<const CodeInfo> core::all_codes() { return kCodes; }

const CodeInfo& info(Code code) { return kCodes.at(static_cast<std::size_t>(code)); }

std::optional<Code> core::code_named(std::string_view name) {
  const auto* row = std::ranges::find(kCodes, name, &CodeInfo::name);
  return row == kCodes.end() ? std::nullopt : std::optional(row->code);
}

}  // namespace shipscan
