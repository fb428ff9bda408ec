#include "native/abi/itanium.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace shipscan::abi {
namespace {

std::optional<Address> probed_word(Address at, host::MemoryProbe& memory) {
  if (at % kWord != 0 || !memory.readable(at, kWord)) return std::nullopt;
  return load_word(at);
}

// The words before a virtual table: the offset to the top of the object, then its type_info.
constexpr std::size_t kOffsetToTop = 2 * kWord;
constexpr std::size_t kTypeInfo = kWord;

}  // namespace

std::optional<CompleteObject> complete_object(Address object, host::MemoryProbe& memory) {
  const auto vtable = probed_word(object, memory);
  const auto offset = vtable ? probed_word(*vtable - kOffsetToTop, memory) : std::nullopt;
  if (!offset || static_cast<std::ptrdiff_t>(*offset) > 0) return std::nullopt;
  const Address top = object + *offset;
  const auto top_vtable = probed_word(top, memory);
  if (!top_vtable || probed_word(*top_vtable - kOffsetToTop, memory) != Address{0}) return std::nullopt;
  return CompleteObject{top, *top_vtable};
}

std::optional<Address> virtual_base(Address object, std::size_t slot, host::MemoryProbe& memory) {
  const auto vtable = probed_word(object, memory);
  const auto offset = vtable ? probed_word(*vtable - slot, memory) : std::nullopt;
  return offset ? std::optional(object + *offset) : std::nullopt;
}

std::string type_name_of(Address vtable, host::MemoryProbe& memory) {
  const auto type_info = probed_word(vtable - kTypeInfo, memory);
  const auto text = type_info ? probed_word(*type_info + kWord, memory) : std::nullopt;
  if (!text) return {};
  std::string name;
  for (Address at = *text; memory.readable(at, 1); ++at) {
    const char c = load<char>(at);
    if (c == 0) return name;
    name += c;
  }
  return {};
}

std::string demangle(const std::string& mangled) {
  const std::unique_ptr<char, void (*)(void*)> text(
      __cxxabiv1::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), &std::free);
  return text ? text.get() : "";
}

Address method_address(Address pointer) {
#ifdef __aarch64__
  const bool is_virtual = (load_word(pointer + kWord) & 1U) != 0;
#else
  const bool is_virtual = (load_word(pointer) & 1U) != 0;
#endif
  return is_virtual ? 0 : load_word(pointer);
}

}  // namespace shipscan::abi
