// Names the bytes of plain values. That needs only their type, so a million of them cost as much as one.
#pragma once

#include <cstdint>

#include "core/recorder.hpp"
#include "native/plan/plan.hpp"

namespace shipscan::native {

/// Charges `bytes`, which are those of `count` values of a plain type, to the recorder's current value and its parts.
void record_plain(core::Recorder& recorder, const Plan& plan, std::uint64_t count, std::uint64_t bytes);

/// Of a record's plain bytes, those that belong to no named field.
[[nodiscard]] std::uint64_t unnamed_bytes(const shape::Record& record);

/// The same as record_plain(), for `count` plain elements of the current value.
void record_plain_elements(core::Recorder& recorder, const core::Edge& edge, const Plan& element, std::uint64_t count);

}  // namespace shipscan::native
