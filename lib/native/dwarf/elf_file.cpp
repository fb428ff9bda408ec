#include "native/dwarf/elf_file.hpp"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "core/own_files.hpp"

namespace shipscan::dwarf {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDebugRoot = "/usr/lib/debug";

std::string in_hex(const void* bytes, ssize_t size) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (ssize_t i = 0; i < size; ++i) {
    const unsigned byte = static_cast<const unsigned char*>(bytes)[i];
    text += kDigits[byte / 16];
    text += kDigits[byte % 16];
  }
  return text;
}

std::string build_id(Elf* elf) {
  const void* bytes = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
  return in_hex(bytes, size);
}

fs::path path_by_build_id(const std::string& id) {
  return id.size() > 2 ? fs::path(kDebugRoot) / ".build-id" / id.substr(0, 2) / (id.substr(2) + ".debug") : fs::path();
}

GElf_Word checksum(Elf* elf) {
  std::size_t size = 0;
  const char* bytes = elf_rawfile(elf, &size);
  return static_cast<GElf_Word>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes), size));
}

}  // namespace

ElfFile::ElfFile(const fs::path& path) : path_(path) {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return;
  elf_version(EV_CURRENT);
  {
    const auto lock = core::lock_own_files();
    const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (fd < 0) return;
    elf_.reset(elf_begin(fd, ELF_C_READ_MMAP, nullptr));
    if (elf_kind(elf_.get()) != ELF_K_ELF || elf_cntl(elf_.get(), ELF_C_FDREAD) != 0) elf_.reset();
    close(fd);
  }
  if (elf_) dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
  // libdw also accepts a file that has only line or frame tables.
  Dwarf_Off next = 0;
  if (dwarf_ && dwarf_nextcu(dwarf_.get(), 0, &next, nullptr, nullptr, nullptr, nullptr) != 0) dwarf_.reset();
}

ElfFile ElfFile::debug_file(const fs::path& path) const {
  const std::string id = build_id(elf());
  GElf_Word expected = 0;
  const char* link = dwelf_elf_gnu_debuglink(elf(), &expected);
  std::vector<fs::path> candidates{path_by_build_id(id)};
  if (link != nullptr) {
    const fs::path folder = path.parent_path();
    candidates.insert(candidates.end(),
                      {folder / link, folder / ".debug" / link, kDebugRoot / folder.relative_path() / link});
  }
  for (const fs::path& candidate : candidates) {
    ElfFile file(candidate);
    // A debug file of another build would give wrong layouts.
    if (file.dwarf() != nullptr && (id.empty() ? checksum(file.elf()) == expected : build_id(file.elf()) == id)) {
      return file;
    }
  }
  return {};
}

bool ElfFile::needs_supplement() const {
  const char* name = nullptr;
  const void* id = nullptr;
  return dwelf_dwarf_gnu_debugaltlink(dwarf(), &name, &id) > 0;
}

ElfFile ElfFile::supplement() const {
  const char* name = nullptr;
  const void* bytes = nullptr;
  const ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf(), &name, &bytes);
  if (size <= 0) return {};
  const std::string id = in_hex(bytes, size);
  std::error_code error;
  for (const fs::path& candidate : {path_by_build_id(id), fs::canonical(path_, error).parent_path() / name}) {
    ElfFile file(candidate);
    if (file.dwarf() != nullptr && build_id(file.elf()) == id) return file;
  }
  return {};
}

}  // namespace shipscan::dwarf
