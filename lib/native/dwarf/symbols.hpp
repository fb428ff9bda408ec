// A module's symbol table, by address.
#pragma once

#include <libelf.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace shipscan::dwarf {

struct Symbol {
  std::uint64_t address;  ///< In the file, before the module's load bias.
  std::uint64_t size;
  std::string_view name;
  std::string_view source;  ///< For a symbol with internal linkage, the name of the source file, if recorded.
};

class SymbolTable {
 public:
  /// Reads the first full symbol table among `files`, or else the first dynamic one. The files must outlive it.
  explicit SymbolTable(std::span<Elf* const> files);

  /// The functions and objects that start at `address`. Several mean aliases, or code that the linker has folded.
  [[nodiscard]] std::span<const Symbol> at(std::uint64_t address) const;

  [[nodiscard]] const Symbol* around(std::uint64_t address) const;

 private:
  bool read(Elf* elf, unsigned section_type);

  std::vector<Symbol> symbols_;
};

}  // namespace shipscan::dwarf
