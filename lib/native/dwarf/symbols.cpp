#include "native/dwarf/symbols.hpp"

#include <gelf.h>

#include <algorithm>

namespace shipscan::dwarf {

SymbolTable::SymbolTable(std::span<Elf* const> files) {
  for (const unsigned type : {unsigned{SHT_SYMTAB}, unsigned{SHT_DYNSYM}}) {
    if (std::ranges::any_of(files, [&](Elf* elf) { return elf != nullptr && read(elf, type); })) break;
  }
  std::ranges::stable_sort(symbols_, {}, &Symbol::address);
}

bool SymbolTable::read(Elf* elf, unsigned section_type) {
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr; section = elf_nextscn(elf, section)) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != section_type) continue;
    Elf_Data* data = elf_getdata(section, nullptr);
    std::string_view source;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      const char* name = elf_strptr(elf, header.sh_link, symbol.st_name);
      if (name == nullptr) continue;
      const unsigned type = GELF_ST_TYPE(symbol.st_info);
      if (type == STT_FILE) source = name;
      if ((type != STT_FUNC && type != STT_OBJECT) || symbol.st_shndx == SHN_UNDEF) continue;
      const bool internal = GELF_ST_BIND(symbol.st_info) == STB_LOCAL && symbol.st_other == STV_DEFAULT;
      symbols_.push_back({symbol.st_value, symbol.st_size, name, internal ? source : std::string_view()});
    }
    return true;
  }
  return false;
}

std::span<const Symbol> SymbolTable::at(std::uint64_t address) const {
  return {std::ranges::lower_bound(symbols_, address, {}, &Symbol::address),
          std::ranges::upper_bound(symbols_, address, {}, &Symbol::address)};
}

const Symbol* SymbolTable::around(std::uint64_t address) const {
  auto symbol = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
  if (symbol == symbols_.begin()) return nullptr;
  --symbol;
  return address < symbol->address + symbol->size ? &*symbol : nullptr;
}

}  // namespace shipscan::dwarf
