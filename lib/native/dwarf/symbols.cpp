#include "native/dwarf/symbols.hpp"

#include <algorithm>

namespace shipscan::dwarf {

SymbolTable::SymbolTable(std::span<Elf* const> files) {
  for (const unsigned type : {unsigned{SHT_SYMTAB}, unsigned{SHT_DYNSYM}}) {
    if (std::ranges::any_of(files, [&](Elf* elf) { return elf != nullptr && open(elf, type); })) break;
  }
}

bool SymbolTable::open(Elf* elf, unsigned section_type) {
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr; section = elf_nextscn(elf, section)) {
    const Elf64_Shdr* header = elf64_getshdr(section);
    const Elf_Data* data =
        header != nullptr && header->sh_type == section_type ? elf_getdata(section, nullptr) : nullptr;
    if (data == nullptr || data->d_buf == nullptr) continue;
    elf_ = elf;
    names_ = header->sh_link;
    entries_ = {static_cast<const Elf64_Sym*>(data->d_buf), data->d_size / sizeof(Elf64_Sym)};
    return true;
  }
  return false;
}

std::string_view SymbolTable::name_of(const Elf64_Sym* entry) const {
  const char* name = entry != nullptr ? elf_strptr(elf_, names_, entry->st_name) : nullptr;
  return name != nullptr ? name : "";
}

const std::vector<Symbol>& SymbolTable::near(std::uint64_t address) const {
  constexpr std::uint64_t kWindow = std::uint64_t{1} << 20U;
  const std::uint64_t begin = address / kWindow * kWindow;
  const auto [window, added] = windows_.try_emplace(begin);
  std::vector<Symbol>& symbols = window->second;
  if (!added) return symbols;
  const Elf64_Sym* source = nullptr;
  for (const Elf64_Sym& entry : entries_) {
    const unsigned type = ELF64_ST_TYPE(entry.st_info);
    if (type == STT_FILE) source = &entry;
    if (entry.st_value + entry.st_size - begin >= kWindow + entry.st_size) continue;
    if ((type != STT_FUNC && type != STT_OBJECT) || entry.st_shndx == SHN_UNDEF) continue;
    const bool internal = ELF64_ST_BIND(entry.st_info) == STB_LOCAL && entry.st_other == STV_DEFAULT;
    symbols.push_back({entry.st_value, entry.st_size, name_of(&entry), name_of(internal ? source : nullptr)});
  }
  std::ranges::stable_sort(symbols, {}, &Symbol::address);
  return symbols;
}

std::span<const Symbol> SymbolTable::at(std::uint64_t address) const {
  const std::vector<Symbol>& symbols = near(address);
  return {std::ranges::lower_bound(symbols, address, {}, &Symbol::address),
          std::ranges::upper_bound(symbols, address, {}, &Symbol::address)};
}

const Symbol* SymbolTable::around(std::uint64_t address) const {
  const std::vector<Symbol>& symbols = near(address);
  auto symbol = std::ranges::upper_bound(symbols, address, {}, &Symbol::address);
  if (symbol == symbols.begin()) return nullptr;
  --symbol;
  return address < symbol->address + symbol->size ? &*symbol : nullptr;
}

}  // namespace shipscan::dwarf
