#include "runtime/calls.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "core/units.hpp"

namespace shipscan::runtime {

std::string describe(const Call& call) {
  constexpr std::array<std::string_view, 12> kNumbers{"int8",  "uint8",  "int16",   "uint16",   "int32",   "uint32",
                                                      "int64", "uint64", "float16", "bfloat16", "float32", "float64"};
  constexpr std::array<std::string_view, 4> kReductions{"sum", "mean", "min", "max"};
  const std::string place = call.on_gpu ? " on its GPU" : "";
  switch (call.kind) {
    case Call::Kind::all_reduce:
      return "called all_reduce() for the " + std::string(kReductions.at(static_cast<std::size_t>(call.reduce))) +
             " of " + std::string(kNumbers.at(static_cast<std::size_t>(call.number))) + "[" +
             std::to_string(call.count) + "]" + place;
    case Call::Kind::broadcast:
      return "called broadcast() for " + core::format_count(call.count, "byte") + " from rank " +
             std::to_string(call.from) + place;
    case Call::Kind::all_gather:
      return "called all_gather() for items of " + core::format_count(call.count, "byte");
    case Call::Kind::gradients:
      return "called backward() or average_gradients() for " + core::format_count(call.count, "parameter") + place;
    case Call::Kind::finish:
      return "returned";
    default:
      return "called barrier() or once_per_node()";
  }
}

std::optional<Disagreement> disagreement_among(std::span<const Call> calls) {
  const auto agreeing = [calls](const Call& call) { return std::ranges::count(calls, call); };
  if (agreeing(calls.front()) == std::ssize(calls)) return std::nullopt;
  const auto usual = std::ranges::max_element(calls, {}, agreeing);
  const auto odd = std::ranges::find_if(calls, [&usual](const Call& call) { return call != *usual; });
  const std::string detail = describe(*odd) == describe(*usual) ? " with other types or shapes" : "";
  return Disagreement{static_cast<int>(odd - calls.begin()),
                      describe(*odd) + ", while worker " + std::to_string(usual - calls.begin()) + " " +
                          describe(*usual) + detail + "; every worker must make the same collective calls"};
}

}  // namespace shipscan::runtime
