// The table through which a pickle refers to a value again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "files/pickle/graph.hpp"
#include "files/refusals.hpp"

namespace shipscan::files::pickle {

class Memo {
 public:
  [[nodiscard]] bool empty() const { return dense_.empty(); }

  /// Before protocol 4, picklers give each entry a number, and start with 0 or 1. kNothing if this one has not.
  [[nodiscard]] ValueId first_of_old_pickle() const {
    if (numbered_ > 0 || empty()) return kNothing;
    return dense_[0] != kNothing ? dense_[0] : dense_[1];
  }

  /// Another pickle starts in the same file.
  void restart() { start_ = continued_ ? 0 : numbered_; }

  /// Protocol 4 numbers its entries by counting them.
  void append(ValueId value) { put(numbered_++, value); }

  void put(std::uint64_t index, ValueId value) {
    constexpr std::uint64_t kLargestGap = 16;
    if (index >= kMostMemoEntries) throw OverLimit(kMostMemoEntries, "entries in a pickle's memo");
    // One large index must not claim memory for all below it.
    if (index >= dense_.size() + kLargestGap) {
      sparse_[index] = value;
      return;
    }
    if (index >= dense_.size()) dense_.resize(index + 1, kNothing);
    dense_[index] = value;
  }

  ValueId get(std::uint64_t index) {
    // Only a reference beyond its own entries shows that a pickle shares the memo of the ones before it.
    if (start_ > 0 && index >= numbered_ - start_) {
      continued_ = true;
      start_ = 0;
    }
    index += start_;
    if (index < dense_.size() && dense_[index] != kNothing) return dense_[index];
    const auto entry = sparse_.find(index);
    if (entry == sparse_.end()) throw Damaged("a reference to a value that was never stored");
    return entry->second;
  }

 private:
  std::vector<ValueId> dense_;
  std::map<std::uint64_t, ValueId> sparse_;
  std::uint64_t numbered_ = 0;
  std::uint64_t start_ = 0;
  bool continued_ = false;
};

}  // namespace shipscan::files::pickle
