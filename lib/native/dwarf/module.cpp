#include "native/dwarf/module.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "host/memory_map.hpp"

namespace shipscan::dwarf {

Module::Module(const dl_phdr_info& info) : loader_name_(info.dlpi_name), bias_(info.dlpi_addr) {
  const std::span headers(info.dlpi_phdr, info.dlpi_phnum);
  const auto range_of = [this](const ElfW(Phdr) & header) {
    return abi::Range{bias_ + header.p_vaddr, bias_ + header.p_vaddr + header.p_memsz};
  };
  const auto relro = std::ranges::find(headers, ElfW(Word){PT_GNU_RELRO}, &ElfW(Phdr)::p_type);
  const abi::Range sealed = relro != headers.end() ? range_of(*relro) : abi::Range{};
  for (const ElfW(Phdr) & header : headers) {
    if (header.p_type != PT_LOAD) continue;
    abi::Range range = range_of(header);
    // The part that the loader seals after relocation is the start of a writable segment.
    if (sealed.begin <= range.begin && range.begin < sealed.end) {
      segments_.push_back({{range.begin, std::min(sealed.end, range.end)}, true, false});
      range.begin = segments_.back().range.end;
    }
    if (range.size() > 0) segments_.push_back({range, (header.p_flags & PF_W) == 0, (header.p_flags & PF_X) != 0});
  }
}

Module::Module(const std::filesystem::path& file) : bias_(0), opened_(true), path_(file), binary_(file) {
  // A debug file lies beside the binary itself, and not beside a link to it.
  if (!binary_) return;
  path_ = std::filesystem::canonical(file);
  open_debug_info();
}

void Module::open() {
  if (opened_ || segments_.empty()) return;
  opened_ = true;

  // The kernel's path survives a change of directory, and says if another file has taken this one's place.
  constexpr std::string_view kGone = " (deleted)";
  const host::MemoryMap map;
  const host::Mapping* mapping = map.find(segments_.front().range.begin);
  std::string path = mapping != nullptr ? mapping->path : loader_name_;
  const bool gone = path.ends_with(kGone);
  if (gone) path.resize(path.size() - kGone.size());
  path_ = path;
  if (!gone) {
    binary_ = ElfFile(path_);
  } else if (is_executable()) {
    binary_ = ElfFile("/proc/self/exe");
  }
  if (binary_) open_debug_info();
}

void Module::open_debug_info() {
  if (binary_.dwarf() == nullptr) debug_file_ = binary_.debug_file(path_);
  const ElfFile& described = debug_file_ ? debug_file_ : binary_;
  if (described.dwarf() != nullptr && described.needs_supplement()) {
    supplement_ = described.supplement();
    if (!supplement_) return;
    dwarf_setalt(described.dwarf(), supplement_.dwarf());
  }
  dwarf_ = described.dwarf();
}

std::string Module::name() {
  open();
  return path_.filename().string();
}

DebugInfo Module::debug_info() {
  open();
  if (!binary_) return DebugInfo::file_gone;
  if (dwarf_ == nullptr) return DebugInfo::absent;
  return index().has_split_units() ? DebugInfo::split : DebugInfo::present;
}

Index& Module::index() {
  open();
  return index_ ? *index_ : index_.emplace(*this, std::array{dwarf_, supplement_.dwarf()});
}

const SymbolTable& Module::symbols() {
  open();
  return symbols_ ? *symbols_ : symbols_.emplace(std::array{binary_.elf(), debug_file_.elf()});
}

}  // namespace shipscan::dwarf
