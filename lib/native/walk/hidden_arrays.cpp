#include "native/walk/hidden_arrays.hpp"

#include <cstdint>

#include "host/heap.hpp"
#include "host/stack.hpp"
#include "native/abi/allocation.hpp"

namespace shipscan::native {
namespace {

// `new T[n]` puts the count in front of elements that have a destructor, which moves them off the allocation's start.
bool follows_count(const Plan& target, abi::Address address, host::MemoryProbe& memory) {
  const abi::Address start = address - abi::array_cookie(target.alignment);
  if (start % abi::kDefaultAlignment != 0 || !memory.readable(start, address - start)) return false;
  const std::uint64_t count = abi::load_word(address - abi::kWord);
  if (count < 2 || count > UINT32_MAX) return false;
  const auto size = host::allocation_size(start, memory);
  return size ? *size >= address - start + (count * target.size) : address % abi::kDefaultAlignment != 0;
}

}  // namespace

bool starts_array(const Value& object, bool may_own, host::MemoryProbe& memory) {
  const Plan& plan = *object.plan;
  const abi::Address next = object.at + plan.size;
  if (plan.single || !memory.readable(next, abi::kWord) || abi::load_word(next) != abi::load_word(object.at))
    return false;
  return follows_count(plan, object.at, memory) ||
         (may_own && host::allocation_size(object.at, memory).value_or(0) >= 2 * plan.size);
}

bool may_start_array(const Plan& target, abi::Address address, host::MemoryProbe& memory,
                     const dwarf::Program& program) {
  if (target.polymorphic || target.single || target.data_size == 0 || !memory.readable(address, 1)) return false;
  const host::Stack stack = host::stack_around(abi::address_of(__builtin_frame_address(0)));
  if ((stack.begin <= address && address < stack.end) || program.module_at(address) != nullptr) return false;
  if (target.counted_in_arrays && follows_count(target, address, memory)) return true;
  const auto size = host::allocation_size(address, memory);
  if (!size) return !target.counted_in_arrays;
  // glibc's smallest block has room for two of any small class. Only numbers are likely to come in so short an array.
  constexpr std::size_t kSmallestBlock = 24;
  return *size >= 2 * target.size && (target.plain || *size > kSmallestBlock);
}

}  // namespace shipscan::native
