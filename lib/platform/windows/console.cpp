#include "platform/console.hpp"

#include <windows.h>

#include <fcntl.h>
#include <io.h>
#include <shellapi.h>

#include <cstdio>
#include <string>
#include <vector>

namespace shipscan::platform {
namespace {

// The console is the shell's too, so it is put back as it was.
class Utf8Console {
 public:
  Utf8Console() {
    for (FILE* stream : {stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
    for (const DWORD stream : {STD_OUTPUT_HANDLE, STD_ERROR_HANDLE}) {
      if (screen_ == nullptr && GetConsoleMode(GetStdHandle(stream), &mode_) != 0) screen_ = GetStdHandle(stream);
    }
    if (screen_ == nullptr) return;
    SetConsoleOutputCP(CP_UTF8);
    SetConsoleMode(screen_, mode_ | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  }
  Utf8Console(const Utf8Console&) = delete;
  Utf8Console& operator=(const Utf8Console&) = delete;
  ~Utf8Console() {
    if (screen_ == nullptr) return;
    SetConsoleMode(screen_, mode_);
    SetConsoleOutputCP(code_page_);
  }

 private:
  UINT code_page_ = GetConsoleOutputCP();
  HANDLE screen_ = nullptr;
  DWORD mode_ = 0;
};

// Those of main() have lost every letter that the system's code page lacks.
std::vector<std::string> utf8_arguments() {
  int count = 0;
  wchar_t** wide = CommandLineToArgvW(GetCommandLineW(), &count);
  std::vector<std::string> words;
  for (int i = 1; i < count; ++i) {
    const int size = WideCharToMultiByte(CP_UTF8, 0, wide[i], -1, nullptr, 0, nullptr, nullptr);
    std::string& word = words.emplace_back(static_cast<std::size_t>(size), '\0');
    WideCharToMultiByte(CP_UTF8, 0, wide[i], -1, word.data(), size, nullptr, nullptr);
    word.pop_back();
  }
  LocalFree(wide);
  return words;
}

}  // namespace

int run_in_console(int /*argc*/, char** /*argv*/, const std::function<int(std::span<char*>)>& program) {
  const Utf8Console console;
  std::vector<std::string> words = utf8_arguments();
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return program(std::span(pointers).first(words.size()));
}

bool stderr_is_terminal() {
  DWORD mode = 0;
  return GetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), &mode) != 0 && (mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

}  // namespace shipscan::platform
