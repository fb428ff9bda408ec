// The checks that a payload passes before any object is built from it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "native/pack/format.hpp"
#include "native/pack/source.hpp"
#include "native/plan/planner.hpp"

namespace shipscan::native {

struct CheckedPayload {
  format::Header header;
  Source rest;                          ///< From the table of regions on.
  std::vector<dwarf::Module*> modules;  ///< By their numbers in the payload.
  std::set<std::string_view> declarations;

  /// What a type word names. Throws BadPayload if this process has no description of it.
  [[nodiscard]] const Plan& type(Planner& planner, std::uint64_t word) const;
  [[nodiscard]] dwarf::Module& module(std::uint64_t word) const;
};

/// Throws BadPayload unless `payload` is whole, holds a `root`, and needs nothing that this process lacks.
[[nodiscard]] CheckedPayload check_payload(std::span<const std::byte> payload, Planner& planner, const Plan& root);

}  // namespace shipscan::native
