// One entry of the debug info. libdw is not thread-safe, so everything in this folder runs under the planner's lock.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shipscan::dwarf {

class Module;

/// A null Die stands for `void` and for "none"; every query on it has an empty answer.
class Die {
 public:
  Die() = default;
  Die(const Dwarf_Die& die, Module* module) : die_(die), module_(module) {}

  explicit operator bool() const { return module_ != nullptr; }
  bool operator==(const Die& other) const { return id() == other.id(); }

  /// Unique in the process.
  [[nodiscard]] const void* id() const { return die_.addr; }
  [[nodiscard]] Module& module() const { return *module_; }
  [[nodiscard]] const Dwarf_Die& raw() const { return die_; }

  [[nodiscard]] int tag() const;
  [[nodiscard]] bool is_class() const;  ///< A class, a struct or a union.

  /// Whether this very entry has the attribute. All other queries also look at what it completes or is an instance of.
  [[nodiscard]] bool has(unsigned attribute) const;
  [[nodiscard]] bool is_declaration() const { return has(DW_AT_declaration); }

  [[nodiscard]] std::string_view text(unsigned attribute) const;
  [[nodiscard]] std::string_view name() const { return text(DW_AT_name); }
  [[nodiscard]] std::optional<std::uint64_t> number(unsigned attribute) const;
  [[nodiscard]] std::span<const Dwarf_Op> expression(unsigned attribute) const;
  [[nodiscard]] Die reference(unsigned attribute) const;
  [[nodiscard]] Die type() const { return reference(DW_AT_type); }

  /// The type behind typedefs and qualifiers.
  [[nodiscard]] Die stripped() const;

  [[nodiscard]] Die first_child() const;
  [[nodiscard]] Die next_sibling() const;
  [[nodiscard]] std::vector<Die> children() const;

  /// The namespace, class or function that declares it.
  [[nodiscard]] Die scope() const;
  [[nodiscard]] Die unit() const;

  /// The absolute path of the source file that declares it; empty if unknown.
  [[nodiscard]] std::string file() const;

 private:
  [[nodiscard]] std::optional<Dwarf_Attribute> attribute(unsigned name) const;
  [[nodiscard]] Die through_signature() const;

  mutable Dwarf_Die die_{};  // libdw caches the abbreviation in it.
  Module* module_ = nullptr;
};

/// const, volatile and the like.
[[nodiscard]] bool is_qualifier(int tag);

}  // namespace shipscan::dwarf
