#include "host/heap.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <new>

// NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers' own interface, null without them
extern "C" [[gnu::weak]] int __sanitizer_get_ownership(const volatile void* memory);
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_allocated_size(const volatile void* memory);
// NOLINTEND(bugprone-reserved-identifier)

namespace shipscan::host {
namespace {

constexpr std::size_t kGranule = 16;
constexpr std::size_t kLargestTried = 1024;

// It is tried, since a program can replace malloc or operator new, and for some sizes only.
bool lie_side_by_side(std::size_t size) {
  constexpr std::size_t kBlocks = 256;
  std::array<char*, kBlocks> blocks{};
  for (char*& block : blocks) block = static_cast<char*>(::operator new(size, std::nothrow));
  std::ranges::sort(blocks);
  const bool adjacent = std::ranges::adjacent_find(blocks, [size](const char* first, const char* second) {
                          return first != nullptr && first + size == second;
                        }) != blocks.end();
  for (char* block : blocks) ::operator delete(block);
  return adjacent;
}

bool has_no_headers(std::size_t size) {
  enum class Answer : std::uint8_t { unknown, no, yes };
  static std::array<std::atomic<Answer>, (kLargestTried / sizeof(void*)) + 1> answers{};
  std::atomic<Answer>& answer = answers.at(size / sizeof(void*));
  if (answer == Answer::unknown) answer = lie_side_by_side(size) ? Answer::yes : Answer::no;
  return answer == Answer::yes;
}

[[gnu::no_sanitize_address]] std::size_t word_at(std::uintptr_t address) {
  return *reinterpret_cast<const std::size_t*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

bool may_start_block(std::uintptr_t end, std::size_t size) {
  constexpr std::size_t kLargeGranule = 256;
  if (size % sizeof(void*) != 0 || end % sizeof(void*) != 0 || __sanitizer_get_ownership != nullptr) return false;
  return size <= kLargestTried ? has_no_headers(size) : size % kLargeGranule == 0 && has_no_headers(kLargestTried);
}

std::optional<std::size_t> allocation_size(std::uintptr_t address, MemoryProbe& memory) {
  const auto* block = reinterpret_cast<const void*>(address);  // NOLINT(performance-no-int-to-ptr)
  if (__sanitizer_get_ownership != nullptr) {
    return __sanitizer_get_ownership(block) != 0 ? __sanitizer_get_allocated_size(block) : 0;
  }
  if (has_no_headers(kLargestTried)) return std::nullopt;
  // glibc keeps a block's size, with that word and three flags, in the word before it.
  constexpr std::size_t kFlags = 7;
  constexpr std::size_t kMapped = 2;
  constexpr std::size_t kPage = 4096;
  const std::uintptr_t header = address - sizeof(std::size_t);
  if (address % kGranule != 0 || !memory.readable(header, sizeof(std::size_t))) return 0;
  const std::size_t size = word_at(header) & ~kFlags;
  if (size < 2 * kGranule || size % kGranule != 0) return 0;
  // The next block's word says that this one is in use, unless it has a mapping to itself.
  const bool mapped = (word_at(header) & kMapped) != 0;
  const bool in_use = mapped
                          ? address % kPage == kGranule && size % kPage == 0
                          : memory.readable(header + size, sizeof(std::size_t)) && (word_at(header + size) & 1U) != 0;
  return in_use ? size - sizeof(std::size_t) : 0;
}

}  // namespace shipscan::host
