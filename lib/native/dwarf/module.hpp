// The executable or one shared library of the running program.
#pragma once

#include <link.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "native/abi/memory.hpp"
#include "native/dwarf/elf_file.hpp"
#include "native/dwarf/index.hpp"
#include "native/dwarf/symbols.hpp"

namespace shipscan::dwarf {

struct Segment {
  abi::Range range;
  bool constant;  ///< Read-only once relocated, so every process of this build holds the same there.
  bool code;
};

/// Why a module's debug info may not describe something.
enum class DebugInfo : std::uint8_t { present, absent, split, file_gone };

/// Its files are opened at the first question that needs them.
class Module {
 public:
  explicit Module(const dl_phdr_info& info);
  /// A file that is not loaded. It has types, and no addresses.
  explicit Module(const std::filesystem::path& file);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  [[nodiscard]] bool is_executable() const { return loader_name_.empty(); }
  [[nodiscard]] bool is_system_library() const {
    return loader_name_.starts_with("/lib") || loader_name_.starts_with("/usr/lib");
  }
  [[nodiscard]] abi::Address bias() const { return bias_; }
  [[nodiscard]] const std::vector<Segment>& segments() const { return segments_; }

  /// The name that the loader knows it by, without its folder. It needs no lock, and is empty for the executable.
  [[nodiscard]] std::string_view short_name() const {
    return std::string_view(loader_name_).substr(loader_name_.rfind('/') + 1);
  }

  /// Differs between builds: from the build id, or from the whole file if it has none.
  [[nodiscard]] std::uint64_t fingerprint();

  /// A number for one of its entries, which holds in every process of this build, and the way back.
  [[nodiscard]] std::uint64_t place_of(const Die& entry) const;
  [[nodiscard]] Die entry_at(std::uint64_t place);

  /// The file's name, for messages.
  [[nodiscard]] std::string name();
  [[nodiscard]] DebugInfo debug_info();
  [[nodiscard]] Index& index();
  [[nodiscard]] const SymbolTable& symbols();

 private:
  void open();
  void open_debug_info();

  std::string loader_name_;
  abi::Address bias_;
  std::vector<Segment> segments_;
  std::vector<abi::Range> notes_{};
  std::optional<std::uint64_t> fingerprint_{};

  bool opened_ = false;
  std::filesystem::path path_;
  ElfFile supplement_;
  ElfFile binary_;
  ElfFile debug_file_;
  Dwarf* dwarf_ = nullptr;
  std::optional<Index> index_;
  std::optional<SymbolTable> symbols_;
};

}  // namespace shipscan::dwarf
