// The modules that were loaded at one moment.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "native/abi/memory.hpp"
#include "native/dwarf/module.hpp"

namespace shipscan::dwarf {

class Program {
 public:
  /// Takes over what `earlier`, if not null, has already read of modules that are surely still the same.
  explicit Program(const Program* earlier);

  /// A program that is only a file.
  explicit Program(std::shared_ptr<Module> file) : modules_{std::move(file)} {}

  /// False once a library has been loaded or unloaded.
  [[nodiscard]] bool is_current() const;

  /// These need no lock.
  [[nodiscard]] Module* module_at(abi::Address address) const;
  [[nodiscard]] bool is_constant(abi::Address address) const;
  [[nodiscard]] bool is_code(abi::Address address) const;

  [[nodiscard]] Module& executable() const { return *modules_.front(); }

  /// All modules, `first` before the others.
  [[nodiscard]] std::vector<Module*> modules(Module& first) const;

 private:
  struct Placed {
    Segment segment;
    Module* module;
  };
  struct LoaderCounts {
    unsigned long long loads = 0;
    unsigned long long unloads = 0;
    bool operator==(const LoaderCounts&) const = default;
  };

  [[nodiscard]] const Placed* segment_at(abi::Address address) const;

  LoaderCounts counts_;
  std::vector<std::shared_ptr<Module>> modules_;
  std::vector<Placed> segments_;  // By address.
};

}  // namespace shipscan::dwarf
