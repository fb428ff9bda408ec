// Ranks compare what they are about to do before they do it, so that a difference is an error and not a hang.
#pragma once

#include <shipscan/worker.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace shipscan::runtime {

struct Call {
  enum class Kind : std::uint8_t { barrier, all_reduce, broadcast, finish, all_gather, gradients };

  std::uint64_t count = 0;
  std::int32_t from = 0;
  std::uint32_t layout = 0;  ///< A digest of the types and shapes of tensors.
  Kind kind = Kind::barrier;
  detail::Number number = detail::Number::u8;
  Reduce reduce = Reduce::sum;
  bool on_gpu = false;

  bool operator==(const Call&) const = default;
};

/// What follows "worker 3": "called barrier()".
[[nodiscard]] std::string describe(const Call& call);

struct Disagreement {
  int rank;  ///< The first that differs from most.
  std::string cause;
};

/// `calls` has one for each rank.
[[nodiscard]] std::optional<Disagreement> disagreement_among(std::span<const Call> calls);

}  // namespace shipscan::runtime
