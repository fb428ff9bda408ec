#include "native/dwarf/module.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "host/memory_map.hpp"
#include "native/abi/checksum.hpp"

namespace shipscan::dwarf {
namespace {

// A place is an entry's offset, above the section that it is in.
constexpr unsigned kSectionBits = 2;
constexpr std::uint64_t kInTypesSection = 1;
constexpr std::uint64_t kInSupplement = 2;

// Read from memory, so that no file has to be opened for it.
std::string_view build_id(abi::Range notes) {
  constexpr std::size_t kPadding = 4;
  for (abi::Address at = notes.begin; at + sizeof(ElfW(Nhdr)) <= notes.end;) {
    const auto note = abi::load<ElfW(Nhdr)>(at);
    const abi::Address name = at + sizeof note;
    const abi::Address text = name + abi::align_up(note.n_namesz, kPadding);
    at = text + abi::align_up(note.n_descsz, kPadding);
    if (at <= notes.end && note.n_type == NT_GNU_BUILD_ID && abi::text_at(name, note.n_namesz).starts_with("GNU")) {
      return abi::text_at(text, note.n_descsz);
    }
  }
  return {};
}

}  // namespace

Module::Module(const dl_phdr_info& info) : loader_name_(info.dlpi_name), bias_(info.dlpi_addr) {
  const std::span headers(info.dlpi_phdr, info.dlpi_phnum);
  const auto range_of = [this](const ElfW(Phdr) & header) {
    return abi::Range{bias_ + header.p_vaddr, bias_ + header.p_vaddr + header.p_memsz};
  };
  const auto relro = std::ranges::find(headers, ElfW(Word){PT_GNU_RELRO}, &ElfW(Phdr)::p_type);
  const abi::Range sealed = relro != headers.end() ? range_of(*relro) : abi::Range{};
  for (const ElfW(Phdr) & header : headers) {
    if (header.p_type == PT_NOTE) notes_.push_back(range_of(header));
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

std::uint64_t Module::fingerprint() {
  if (fingerprint_) return *fingerprint_;
  std::string_view bytes;
  for (const abi::Range notes : notes_) {
    if (bytes.empty()) bytes = build_id(notes);
  }
  if (bytes.empty()) {
    open();
    std::size_t size = 0;
    const char* file = binary_ ? elf_rawfile(binary_.elf(), &size) : nullptr;
    if (file != nullptr) bytes = {file, size};
  }
  abi::Checksum checksum;
  checksum.add(bytes.data(), bytes.size());
  for (const Segment& segment : segments_) {  // With the file gone, its code is all that is left to go by.
    if (bytes.empty() && segment.code) checksum.add(abi::pointer_to<void>(segment.range.begin), segment.range.size());
  }
  return fingerprint_.emplace(checksum.value());
}

std::uint64_t Module::place_of(const Die& entry) const {
  Dwarf_Die die = entry.raw();
  Dwarf_Half version = 0;
  std::uint8_t unit_type = 0;
  dwarf_cu_info(die.cu, &version, &unit_type, nullptr, nullptr, nullptr, nullptr, nullptr);
  return (dwarf_dieoffset(&die) << kSectionBits) | (version < 5 && unit_type == DW_UT_type ? kInTypesSection : 0) |
         (dwarf_cu_getdwarf(die.cu) != dwarf_ ? kInSupplement : 0);
}

Die Module::entry_at(std::uint64_t place) {
  open();
  Dwarf* file = (place & kInSupplement) != 0 ? supplement_.dwarf() : dwarf_;
  const auto find = (place & kInTypesSection) != 0 ? &dwarf_offdie_types : &dwarf_offdie;
  Dwarf_Die die;
  return file != nullptr && find(file, place >> kSectionBits, &die) != nullptr ? Die(die, this) : Die();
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
