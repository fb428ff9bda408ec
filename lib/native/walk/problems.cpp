#include "native/walk/problems.hpp"

#include <algorithm>
#include <utility>

#include "native/plan/record_plans.hpp"

namespace shipscan::native::problems {
namespace {

constexpr std::string_view kLibraryHelp =
    "shipscan does not know this library's type: give it a codec with shipscan::declare_codec, or ship what it is made "
    "from (for an iterator, the container and an index); if it wraps a resource, say so with shipscan::register_handle";

constexpr std::string_view kEdgeHelp = "say which in its name, with `begin` or `end`, or ship an index or a std::span";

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

core::Problem unplaceable() {
  return {Code::unsupported_type, "this overlaps other shipped data in a way that cannot be rebuilt",
          "keep the view within its container's elements and of their type, or ship a copy"};
}

core::Problem owns_itself() {
  return {Code::unsupported_type, "this owns the object that owns it, so the receiver has nowhere to start",
          "let a raw pointer or a reference close the ring"};
}

core::Problem refused_by_library(std::string_view why) {
  return {Code::unsupported_type, std::string(why),
          "do that before shipping, or give the type a codec with shipscan::declare_codec"};
}

core::Problem late_keys() {
  return {Code::unsupported_type,
          "the keys hold pointers, views or values with a codec, which are not ready when the table is filled",
          "key it by std::string or a number, use a standard container, or give the type a codec with "
          "shipscan::declare_codec"};
}

core::Problem heap_by_address() {
  return {Code::value_changed, "this queue is ordered by addresses, which can come in another order on the receiver",
          "give it a comparator that looks at what they point to"};
}

core::Problem own_locale() {
  return {Code::value_changed, "this stream has a locale of its own, and arrives with the receiver's",
          "call imbue() on the worker, or ship its text"};
}

core::Problem end_or_neighbour() {
  return {Code::raw_pointer, "this points just past a shipped array, where another that is not shipped may start",
          "if it marks the end, name it `end` or ship an index; if not, ship the array that it points at"};
}

core::Problem taken_for_end() {
  return {Code::guessed_extent, "one array ends here and another may start; this is taken for the end",
          std::string(kEdgeHelp)};
}

core::Problem taken_for_start() {
  return {Code::guessed_extent, "one shipped array ends here and another starts; this is taken for the start",
          std::string(kEdgeHelp)};
}

core::Problem cut_text() {
  return {Code::guessed_extent, "this text goes on past the view that ships it, and arrives cut there",
          "hold a std::string or a std::string_view instead"};
}

core::Problem perhaps_array(const core::Recorder& recorder, const Plan& target) {
  const std::string single = "if it is one object, call shipscan::declare_single<" + target.type.name + ">()";
  return {Code::guessed_extent, "this may point at an array, of which only the first element would travel",
          single + (recorder.in_library() ? "; if not, give the library's type a codec with shipscan::declare_codec"
                                          : "; if not, use a std::vector, or shipscan::declare_extent")};
}

core::Problem hidden_address(const core::Recorder& recorder, bool sure, bool in_bytes) {
  const std::string help = recorder.in_library() ? std::string(kLibraryHelp)
                           : in_bytes ? "hold the object in a std::optional, a std::variant or a smart pointer"
                                      : "make it a pointer, a reference or an index";
  return {sure ? Code::opaque_pointer : Code::stored_address,
          std::string(in_bytes ? "this keeps an address in an array of bytes" : "this keeps an address in an integer") +
              ", where it would mean nothing to another process",
          help + "; if it is never used as an address, silence this path"};
}

core::Problem two_owners(const core::Recorder& recorder) {
  if (recorder.steps().back().type->library && !recorder.steps().back().type->name.starts_with("std::")) {
    return {Code::dangling_pointer,
            "something else that is shipped has this memory too, and the two would arrive apart",
            "ship only the one that owns it, and take the other from that on the worker"};
  }
  return {Code::dangling_pointer, "something else owns this memory too, so one of the two is stale",
          "let one of them own it, or share it with std::shared_ptr"};
}

core::Problem own_allocation() {
  return {Code::unsupported_type, "this class has an operator new and delete of its own, which shipscan cannot call",
          "hold it by value or with std::make_shared, or give its holder a codec with shipscan::declare_codec"};
}

core::Problem no_eigen_allocator() {
  return {Code::unsupported_type, "this matrix needs Eigen's allocator, which shipscan has not been shown",
          "include <Eigen/Core> in the file that calls shipscan"};
}

core::Problem unrepeatable_order(KeyOrder::Functor functor) {
  if (functor == KeyOrder::Functor::seeded) {
    return {Code::unsupported_type, "this table's hashes differ from one process to the next",
            "use std::hash, or give the type a codec with shipscan::declare_codec"};
  }
  return {Code::unsupported_type,
          "the keys hold addresses, which will change, and shipscan cannot call their comparator or hasher",
          "key it by a name, a number or the bare pointer, or give the type a codec with shipscan::declare_codec"};
}

core::Problem constructed_base(std::string_view base) {
  return {Code::unsupported_type, "this derives from " + std::string(base) + ", which can only be built as a whole",
          "make the base a member, or give the derived class a codec with shipscan::declare_codec"};
}

core::Problem threw(std::string_view what) {
  constexpr std::size_t kLongest = 120;
  what = what.substr(0, std::min(what.find('\n'), kLongest));
  return {.code = Code::reducer_raised, .message = "this value's serialization code threw: " + std::string(what)};
}

core::Problem unknown_union_member(const core::Recorder& recorder, const Plan* holder) {
  const bool in_library = recorder.in_library() || (holder != nullptr && holder->type.library);  // It may have no name.
  return {Code::ambiguous_type, "nothing says what this union holds, and it may hold more than plain bytes",
          in_library ? std::string(kLibraryHelp) : "use std::variant or std::optional instead"};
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
