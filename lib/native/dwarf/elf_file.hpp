// An ELF file, mapped into memory, and the way to its debug info. No descriptor stays open, and nothing is downloaded.
#pragma once

#include <elfutils/libdw.h>
#include <libelf.h>

#include <filesystem>
#include <memory>

namespace shipscan::dwarf {

class ElfFile {
 public:
  ElfFile() = default;

  /// Empty if the path is not a readable ELF file.
  explicit ElfFile(const std::filesystem::path& path);

  explicit operator bool() const { return elf_ != nullptr; }
  [[nodiscard]] Elf* elf() const { return elf_.get(); }

  /// Null if the file has no debug info of its own.
  [[nodiscard]] Dwarf* dwarf() const { return dwarf_.get(); }

  /// The separate debug file of this binary, which lies at `path`: found by build id or by .gnu_debuglink.
  [[nodiscard]] ElfFile debug_file(const std::filesystem::path& path) const;

  /// Whether dwz has moved part of the debug info to a file shared with other binaries, and that file.
  [[nodiscard]] bool needs_supplement() const;
  [[nodiscard]] ElfFile supplement() const;

 private:
  std::filesystem::path path_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, &elf_end};
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, &dwarf_end};
};

}  // namespace shipscan::dwarf
