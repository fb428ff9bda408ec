// A module's symbol table, by address.
#pragma once

#include <libelf.h>

#include <cstdint>
#include <map>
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
  bool open(Elf* elf, unsigned section_type);
  [[nodiscard]] std::string_view name_of(const Elf64_Sym* entry) const;
  [[nodiscard]] const std::vector<Symbol>& near(std::uint64_t address) const;

  Elf* elf_ = nullptr;
  std::size_t names_ = 0;
  std::span<const Elf64_Sym> entries_;

  // LibTorch has half a million symbols, and only those around the few that are asked for are worth sorting.
  mutable std::map<std::uint64_t, std::vector<Symbol>> windows_;
};

}  // namespace shipscan::dwarf
