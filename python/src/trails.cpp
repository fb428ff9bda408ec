#include "trails.hpp"

#include "labels.hpp"

namespace shipscan::python {

void Trails::keep(std::size_t example, const core::Recorder& recorder, std::span<const Stop> stops) {
  const core::Spelling spelling = core::spelling_of(recorder.steps());
  nb::list trail;
  std::size_t steps = 0;
  std::size_t covered = 0;
  for (const auto& [object, is_step] : stops) {
    if (!is_step) {
      trail.append(nb::make_tuple("", object, false));
      continue;
    }
    const auto& [name, shown] = spelling.segments.at(steps);
    trail.append(nb::make_tuple(text_of(name), object, shown));
    if (++steps == spelling.covered) covered = trail.size();
  }
  by_example_[example] = nb::make_tuple(trail, covered);
}

void Trails::append_to(nb::list& trails, const core::Recorder& recorder) const {
  for (const std::optional<std::size_t> example : recorder.examples()) {
    const auto trail = example ? by_example_.find(*example) : by_example_.end();
    trails.append(trail != by_example_.end() ? trail->second : nb::none());
  }
}

}  // namespace shipscan::python
