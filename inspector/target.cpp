#include "target.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string_view>
#include <system_error>

#include "platform/path.hpp"

namespace shipscan::inspector {
namespace {

namespace fs = std::filesystem;

bool is_there(const std::string& path) {
  std::error_code error;
  return fs::exists(platform::path_of(path), error);
}

bool has_script_name(std::string_view file) { return file.ends_with(".py"); }

std::string head_of(const std::string& file) {
  constexpr std::size_t kHead = 128;
  std::error_code error;
  const fs::file_status status = fs::status(platform::path_of(file), error);
  if (error) throw std::system_error(error, file);
  if (fs::is_directory(status))
    throw std::runtime_error(file + ": this is a folder; `shipscan size` reads checkpoints");
  if (!fs::is_regular_file(status)) throw std::runtime_error(file + ": this is not a regular file");
  std::ifstream in(platform::path_of(file), std::ios::binary);
  if (!in) throw std::system_error(errno, std::generic_category(), file);
  std::string head(kHead, '\0');
  head.resize(static_cast<std::size_t>(in.read(head.data(), kHead).gcount()));
  return head;
}

Target::Kind kind_of(const std::string& file, bool under_python) {
  std::error_code error;
  if (under_python && fs::is_fifo(platform::path_of(file), error)) return Target::Kind::script;  // It can be read once.
  const std::string head = head_of(file);
  if (head.empty()) throw std::runtime_error(file + ": the file is empty");
  if (head.starts_with("\177ELF")) return Target::Kind::program;
  if (head.starts_with("MZ\x90") || head.starts_with("MZx") || head.starts_with("\xCF\xFA\xED\xFE") ||
      head.starts_with("\xCA\xFE\xBA\xBE")) {
    throw std::runtime_error(file + ": this is a program for Windows or macOS; checking C++ needs Linux");
  }
  if (head.starts_with("version https://git-lfs")) {
    throw std::runtime_error(file + ": this is a Git LFS pointer; fetch the file with `git lfs pull`");
  }
  if (head.starts_with("!<arch>")) {
    throw std::runtime_error(file + ": this is a static library; check the program that it is linked into");
  }
  const bool python_shebang = head.starts_with("#!") && head.find("python") < head.find('\n');
  if (python_shebang || has_script_name(file) || under_python) return Target::Kind::script;
  throw std::runtime_error(file +
                           ": this is neither an ELF program nor a Python script; `shipscan size` reads saved files");
}

}  // namespace

Target target_of(const std::string& word, bool under_python) {
  const std::size_t colon = word.rfind(':');
  const bool names_a_part =
      colon != std::string::npos && colon != 0 && word.find_first_of("/\\", colon) == std::string::npos;
  if (!names_a_part || is_there(word)) return {kind_of(word, under_python), word};

  std::string file = word.substr(0, colon);
  if (colon + 1 == word.size()) throw std::runtime_error(word + ": a name must follow the colon");
  if (!has_script_name(file) && !platform::path_of(file).has_parent_path()) {
    std::ranges::replace(file, '.', '/');
    return {Target::Kind::module, file + ".py"};
  }
  if (kind_of(file, under_python) == Target::Kind::program)
    throw std::runtime_error(word + ": name a program's class with --type");
  return {Target::Kind::script, file};
}

bool takes_the_rest(const std::string& word, bool under_python) {
  try {
    const Target::Kind kind = target_of(word, under_python).kind;
    return kind == Target::Kind::script || (under_python && kind == Target::Kind::module);
  } catch (const std::runtime_error&) {
    return has_script_name(word.substr(0, word.rfind(':')));  // So that the error is on it, and not on its options.
  }
}

}  // namespace shipscan::inspector
