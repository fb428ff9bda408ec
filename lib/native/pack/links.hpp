// How the regions and control blocks of a payload lead to each other, which tells who depends on whom and who may free
// whom.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace shipscan::native {

/// A pointer of any kind from within one region or control block to another.
struct Link {
  std::uint32_t from;
  std::uint32_t to;
  bool guarded;    ///< It lies below a written destructor or a deleter within `from`.
  bool deletable;  ///< It is a raw pointer or a span, and leads to the very start of `to`.
  bool owning;     ///< It is a smart pointer.
};

class Links {
 public:
  Links(std::size_t count, std::uint32_t root, std::vector<Link> links);

  /// For each, its position in an order in which it comes after all that it leads to, cycles aside.
  [[nodiscard]] const std::vector<std::uint32_t>& ranks() const { return ranks_; }

  /// A destructor or a deleter may free what a raw pointer leads to: its own class's, or one anywhere below it. Nothing
  /// says what it does, so these are all that it could.
  [[nodiscard]] std::vector<bool> adopted() const;

 private:
  std::vector<Link> links_;         // By `from`.
  std::vector<std::size_t> first_;  // Where each one's links start.
  std::vector<bool> leads_back_;    // To the root or to an owner, as a child's pointer to its parent does.
  std::vector<std::uint32_t> ranks_;
};

}  // namespace shipscan::native
