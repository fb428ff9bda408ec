// The parts of the JSON form that other writers and the reader share.
#pragma once

#include <shipscan/report.hpp>

#include <array>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace shipscan::report {

using Json = nlohmann::ordered_json;

inline constexpr int kSchema = 1;

/// By SizeNode::Kind.
inline constexpr std::array<std::string_view, 4> kKindNames{"named", "folded", "internal", "remainder"};

/// By Report::Subject.
inline constexpr std::array<std::string_view, 4> kSubjectNames{"object", "file", "types", "source"};

[[nodiscard]] Json json_of(const Finding& finding);

/// In ASCII, so that no name can steer a terminal. Bytes that are not UTF-8 become U+FFFD.
[[nodiscard]] std::string dump(const Json& json);

}  // namespace shipscan::report
