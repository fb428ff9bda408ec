// The look-ups that DWARF has no table for. Units are read one at a time, and only as far as a question needs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "native/dwarf/die.hpp"

namespace shipscan::dwarf {

class Index {
 public:
  Index(Module& module, std::span<Dwarf* const> files);

  /// Addresses are those in the file, before the module's load bias.
  [[nodiscard]] Die variable_at(std::uint64_t address);
  [[nodiscard]] Die function_at(std::uint64_t address);

  /// Every variable that has a fixed address, by that.
  [[nodiscard]] const std::unordered_map<std::uint64_t, Die>& variables();

  /// The class definitions with this name, whatever their scope and template arguments.
  [[nodiscard]] std::span<const Die> classes_named(std::string_view name);

  /// The namespace, class or function that an entry is nested in.
  [[nodiscard]] Die parent_of(const Die& die);

  [[nodiscard]] std::span<const Die> units() const { return units_; }

  /// Whether some unit keeps its debug info in a .dwo file, which is not read.
  [[nodiscard]] bool has_split_units() const { return has_split_units_; }

 private:
  struct Scope {
    Die die;
    std::uintptr_t end;  // Entries from die.id() up to here are nested in it.
    std::size_t parent;
  };
  using ByAddress = std::unordered_map<std::uint64_t, Die>;

  Die find(const ByAddress& entries, std::uint64_t address);
  const std::vector<Scope>& read_unit(const Die& unit);
  void add_function(const Die& function);
  void add_variable(const Die& variable);

  std::vector<Die> units_;
  std::size_t units_read_ = 0;
  bool has_split_units_ = false;
  std::unordered_map<const void*, std::vector<Scope>> scopes_;  // By unit, in file order.
  std::unordered_map<std::string_view, std::vector<Die>> classes_;
  ByAddress variables_;
  ByAddress functions_;
};

}  // namespace shipscan::dwarf
