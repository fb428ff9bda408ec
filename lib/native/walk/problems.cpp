#include "native/walk/problems.hpp"

#include <utility>

#include "native/plan/record_plans.hpp"

namespace shipscan::native::problems {
namespace {

constexpr std::string_view kLibraryHelp =
    "ship what it is made from (its data or text; for an iterator, the container and an index) and build it on the "
    "worker; if it wraps a resource, say so with shipscan::register_handle";

std::string extent_help(const core::Edge& edge, const Plan& target) {
  const std::string& type = target.type.name;
  const bool text = target.identity == "char";
  const std::string many = text ? "a std::string or std::string_view" : "a std::vector or std::span";
  const std::string single = "call shipscan::declare_single<" + type + ">() if such a pointer always means one object";
  if (edge.location && edge.location->remark == kCaptured) {
    return target.is_class ? "capture the object by reference or by value, or " + single
                           : "capture " + many + " instead";
  }
  if (edge.owner == nullptr) return target.is_class ? "hold it by std::shared_ptr, or " + single : "use " + many;
  const std::string call = "shipscan::declare_extent<" + edge.owner->name + ">(\"" + edge.name + "\", ";
  return target.is_class ? "use a smart pointer or a reference, or declare how many there are: " + call + "1)"
                         : "use " + many + ", or declare how many there are: " + call + "count)";
}

}  // namespace

core::Problem dangling(std::string detail) { return {.code = Code::dangling_pointer, .detail = std::move(detail)}; }

core::Problem device_pointer(const host::DeviceMemory& memory) {
  return {Code::device_handle, "GPU memory is valid only in the process that allocated it",
          "copy the data to the host and ship that, or allocate it on the worker",
          (memory.managed ? "managed memory of GPU " : "memory of GPU ") + std::to_string(memory.device)};
}

core::Problem descriptor(const host::Descriptor& open) {
  if (open.socket) return {.code = Code::socket, .detail = std::string(open.what)};
  return {Code::file_handle, "an open file descriptor cannot leave its process",
          "open it on the worker; while there is none, let the member hold -1", std::string(open.what)};
}

core::Problem buried_object() {
  return {Code::unsupported_type, "this points at an object that was built inside a byte array",
          "hold the object in a std::optional, a std::vector or a smart pointer instead"};
}

core::Problem unknown_union_member(const core::Recorder& recorder) {
  return {Code::ambiguous_type, "nothing says what this union holds, and it may hold more than plain bytes",
          recorder.in_library() ? std::string(kLibraryHelp) : "use std::variant or std::optional instead"};
}

core::Problem generated_code() {
  return {Code::opaque_pointer, "this function is not part of the program or its libraries",
          "generate or load the function on the worker"};
}

core::Problem unknown_extent(const core::Recorder& recorder, const Plan& target) {
  return {.code = Code::raw_pointer,
          .help = recorder.in_library() ? std::string(kLibraryHelp) : extent_help(recorder.edge(), target)};
}

core::Problem opaque(const core::Recorder& recorder, const Plan& target) {
  if (recorder.in_library()) return {.code = Code::opaque_pointer, .help = std::string(kLibraryHelp)};
  if (!target.is_class) return {Code::opaque_pointer};
  return {Code::opaque_pointer, "no debug info in this program defines " + target.type.name,
          "if it is a library's handle, create it on the worker; if it is your own class, compile the file that "
          "defines it with shipscan's debug flags"};
}

}  // namespace shipscan::native::problems
