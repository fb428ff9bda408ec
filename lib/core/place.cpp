#include "core/place.hpp"

#include <algorithm>
#include <cstddef>

#include "core/path.hpp"

namespace shipscan::core {
namespace {

using Steps = std::vector<const Step*>;

std::string segment_of(const Step& step) { return step.is_element ? element_segment(step.element) : step.edge->name; }

// The path ends after the last member of a type of the user's, and the elements and keys right behind that.
std::size_t path_length(std::span<const Step> steps) {
  const auto whole = std::ranges::find_if(steps, [](const Step& step) { return step.type->blamed_as.has_value(); });
  if (whole != steps.end()) steps = steps.first(static_cast<std::size_t>(whole - steps.begin()) + 1);
  std::size_t length = steps.size();
  for (std::size_t i = steps.size() - 1; i > 0; --i) {
    if (steps[i].internal) {
      length = i;
    } else if (steps[i].edge->owner != nullptr) {
      break;
    }
  }
  return length;
}

// The elements of a library's own container are internals too.
bool is_hidden(const Step& step, bool after_hidden) {
  return step.internal || (after_hidden && step.edge->owner == nullptr);
}

bool is_spelled_out(std::span<const Step> steps, std::size_t index) {
  return steps.front().type->spells_out_paths && !steps[index].edge->name.empty();
}

// Drops each stretch that comes back to something already passed, so that the links of a chain look alike.
template <typename Identity>
std::string key_of(const Steps& steps, Identity identity) {
  constexpr std::ptrdiff_t kNesting = 3;  // Containers of containers count as a chain from here on.
  Steps kept;
  for (const Step* step : steps) {
    if (step->edge->owner != nullptr) kept.erase(std::ranges::find(kept, identity(step), identity), kept.end());
    const bool nested_again = std::ssize(kept) >= kNesting &&
                              std::all_of(kept.end() - kNesting, kept.end(),
                                          [step](const Step* earlier) { return earlier->edge == step->edge; });
    if (!nested_again) kept.push_back(step);
  }
  std::string key;
  for (const Step* step : kept) {
    // Keys that differ only in a final number, such as "shard7", are positions by another name.
    const std::string_view name = step->edge->name;
    append_segment(key, name.starts_with("['") ? name.substr(0, name.find_last_not_of("0123456789']") + 1) : name);
  }
  return key;
}

}  // namespace

Place place_of(std::span<const Step> steps) {
  // Only the two ends of a very deep path are looked at, which keeps a finding on every link of a chain linear.
  constexpr std::size_t kEnds = 32;
  Steps shown;
  std::vector<std::string> without_internals;
  bool hidden = false;
  const std::size_t length = path_length(steps);
  for (std::size_t i = 0; i < length; ++i) {
    if (i == kEnds && length > 2 * kEnds) i = length - kEnds;
    hidden = is_hidden(steps[i], hidden);
    if (!hidden || is_spelled_out(steps, i)) shown.push_back(&steps[i]);
    if (!hidden && steps.front().type->spells_out_paths) without_internals.push_back(segment_of(steps[i]));
  }

  Place place;
  if (without_internals.size() < shown.size()) place.without_internals = std::move(without_internals);
  place.key = key_of(shown, [](const Step* step) { return step->edge; });
  place.chain_key = key_of(shown, [](const Step* step) { return step->edge->owner; });
  place.type = steps[length - 1].type;
  for (const Step* step : shown) {
    place.segments.push_back(segment_of(*step));
    if (step->edge->location) place.location = &*step->edge->location;
    if (place.entry == nullptr) place.entry = place.location;
  }
  if (length < steps.size()) {
    place.inner_type = steps.back().type;
    std::vector<std::string> names;
    for (const Step& step : steps.subspan(length, std::min(steps.size() - length, kEnds))) {
      if (!step.edge->name.empty()) names.push_back(step.edge->name);
    }
    place.inner_path = join_segments(names);
  }
  return place;
}

Spelling spelling_of(std::span<const Step> steps) {
  Spelling spelling{{}, path_length(steps)};
  bool hidden = false;
  for (const Step& step : steps) {
    hidden = is_hidden(step, hidden);
    const std::size_t index = spelling.segments.size();
    spelling.segments.push_back(
        {segment_of(step), (!hidden || is_spelled_out(steps, index)) && index < spelling.covered});
  }
  return spelling;
}

}  // namespace shipscan::core
