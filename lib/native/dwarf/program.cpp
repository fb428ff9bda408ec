#include "native/dwarf/program.hpp"

#include <algorithm>

namespace shipscan::dwarf {

Program::Program(const Program* earlier) {
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* self) {
        Program& program = *static_cast<Program*>(self);
        program.counts_ = {info->dlpi_adds, info->dlpi_subs};
        program.modules_.push_back(std::make_shared<Module>(*info));
        return 0;
      },
      this);

  for (std::shared_ptr<Module>& module : modules_) {
    // After an unload, another library may lie at the same address.
    if (earlier != nullptr && (earlier->counts_.unloads == counts_.unloads || module->is_executable())) {
      const auto same = std::ranges::find(earlier->modules_, module->bias(), &Module::bias);
      if (same != earlier->modules_.end()) module = *same;
    }
    for (const Segment& segment : module->segments()) segments_.push_back({segment, module.get()});
  }
  std::ranges::sort(segments_, {}, [](const Placed& placed) { return placed.segment.range.begin; });
}

bool Program::is_current() const {
  LoaderCounts now;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* counts) {
        *static_cast<LoaderCounts*>(counts) = {info->dlpi_adds, info->dlpi_subs};
        return 1;
      },
      &now);
  return now == counts_;
}

const Program::Placed* Program::segment_at(abi::Address address) const {
  const auto placed =
      std::ranges::upper_bound(segments_, address, {}, [](const Placed& each) { return each.segment.range.end; });
  return placed != segments_.end() && placed->segment.range.begin <= address ? &*placed : nullptr;
}

Module* Program::module_at(abi::Address address) const {
  const Placed* placed = segment_at(address);
  return placed != nullptr ? placed->module : nullptr;
}

bool Program::is_constant(abi::Address address) const {
  const Placed* placed = segment_at(address);
  return placed != nullptr && placed->segment.constant;
}

bool Program::is_code(abi::Address address) const {
  const Placed* placed = segment_at(address);
  return placed != nullptr && placed->segment.code;
}

std::vector<Module*> Program::modules(Module& first) const {
  std::vector<Module*> all{&first};
  for (const auto& module : modules_) {
    if (module.get() != &first) all.push_back(module.get());
  }
  return all;
}

}  // namespace shipscan::dwarf
