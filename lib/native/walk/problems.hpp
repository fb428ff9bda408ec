// What the walker says about pointers and descriptors.
#pragma once

#include <string>

#include "core/labels.hpp"
#include "core/recorder.hpp"
#include "host/cuda_driver.hpp"
#include "host/descriptors.hpp"
#include "native/plan/plan.hpp"

namespace shipscan::native::problems {

[[nodiscard]] core::Problem dangling(std::string detail);
[[nodiscard]] core::Problem device_pointer(const host::DeviceMemory& memory);
[[nodiscard]] core::Problem descriptor(const host::Descriptor& open);
[[nodiscard]] core::Problem buried_object();
[[nodiscard]] core::Problem unplaceable();
[[nodiscard]] core::Problem owns_itself();
[[nodiscard]] core::Problem own_allocation();
[[nodiscard]] core::Problem no_eigen_allocator();
[[nodiscard]] core::Problem unrepeatable_order(KeyOrder::Functor functor);
[[nodiscard]] core::Problem constructed_base(std::string_view base);
[[nodiscard]] core::Problem threw(std::string_view what);
[[nodiscard]] core::Problem generated_code();
[[nodiscard]] core::Problem refused_by_library(std::string_view why);
[[nodiscard]] core::Problem own_locale();
[[nodiscard]] core::Problem late_keys();
[[nodiscard]] core::Problem heap_by_address();

// For a pointer at the edge of shipped data.
[[nodiscard]] core::Problem end_or_neighbour();
[[nodiscard]] core::Problem taken_for_end();
[[nodiscard]] core::Problem taken_for_start();
[[nodiscard]] core::Problem cut_text();

/// The help for these depends on whose member the recorder is in.
[[nodiscard]] core::Problem unknown_extent(const core::Recorder& recorder, const Plan& target);
[[nodiscard]] core::Problem two_owners(const core::Recorder& recorder);
[[nodiscard]] core::Problem perhaps_array(const core::Recorder& recorder, const Plan& target);
[[nodiscard]] core::Problem hidden_address(const core::Recorder& recorder, bool sure, bool in_bytes);
[[nodiscard]] core::Problem unknown_union_member(const core::Recorder& recorder, const Plan* holder);
[[nodiscard]] core::Problem opaque(const core::Recorder& recorder, const Plan& target);

}  // namespace shipscan::native::problems
