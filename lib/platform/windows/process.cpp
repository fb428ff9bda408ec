#include "platform/process.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "platform/path.hpp"
#include "platform/windows/handle.hpp"

namespace shipscan::platform {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> program_at(const fs::path& path) {
  for (const fs::path& each : {fs::path(path) += ".exe", path}) {
    const DWORD attributes = GetFileAttributesW(each.c_str());
    if (attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) == 0) return each.string();
  }
  return std::nullopt;
}

// A program gets one string, and splits it by itself. Backslashes escape only where a quote follows them.
std::wstring command_line(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) {
    line += line.empty() ? "\"" : " \"";
    std::size_t backslashes = 0;
    for (const char c : word) {
      if (c == '"') line.append(backslashes + 1, '\\');
      backslashes = c == '\\' ? backslashes + 1 : 0;
      line += c;
    }
    line.append(backslashes, '\\') += '"';
  }
  return path_of(line).wstring();
}

// Ctrl-C goes to every process of the console, so the child has had it too.
class NotedInterrupts {
 public:
  NotedInterrupts() { SetConsoleCtrlHandler(note, TRUE); }
  NotedInterrupts(const NotedInterrupts&) = delete;
  NotedInterrupts& operator=(const NotedInterrupts&) = delete;
  ~NotedInterrupts() { SetConsoleCtrlHandler(note, FALSE); }

  static inline std::atomic<bool> any = false;

 private:
  static BOOL WINAPI note(DWORD event) {
    any = true;
    return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT ? TRUE : FALSE;
  }
};

// Its process is killed if this one is. What that process starts is left alone, as on other systems.
Handle new_job() {
  Handle job = own(CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
  SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);
  return job;
}

int run_with_output(const std::vector<std::string>& words, HANDLE output) {
  STARTUPINFOW streams{};
  streams.cb = sizeof streams;
  streams.dwFlags = STARTF_USESTDHANDLES;
  streams.hStdInput = GetStdHandle(STD_INPUT_HANDLE);
  streams.hStdOutput = output;
  streams.hStdError = GetStdHandle(STD_ERROR_HANDLE);
  for (HANDLE each : {streams.hStdInput, streams.hStdOutput, streams.hStdError}) {
    SetHandleInformation(each, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  }
  const NotedInterrupts interrupts;
  const Handle job = new_job();
  PROCESS_INFORMATION child{};
  if (CreateProcessW(path_of(words.front()).c_str(), command_line(words).data(), nullptr, nullptr, TRUE,
                     CREATE_SUSPENDED, nullptr, nullptr, &streams, &child) == 0) {
    const std::error_code cause = last_error();
    throw std::system_error(cause, "cannot start " + words.front());
  }
  const Handle process = own(child.hProcess);
  AssignProcessToJobObject(job.get(), process.get());
  ResumeThread(own(child.hThread).get());
  WaitForSingleObject(process.get(), INFINITE);
  DWORD status = 0;
  GetExitCodeProcess(process.get(), &status);
  return static_cast<int>(status);
}

Ending run_to_its_end(const std::vector<std::string>& words, HANDLE output) {
  const int status = run_with_output(words, output);
  if (NotedInterrupts::any) throw Interrupted(SIGINT);
  return {status};
}

}  // namespace

std::optional<std::string> find_program(const std::string& name) {
  if (path_of(name).has_parent_path()) return program_at(path_of(name));
  const wchar_t* path = _wgetenv(L"PATH");
  std::wistringstream folders(path != nullptr ? path : L"");
  for (std::wstring folder; std::getline(folders, folder, L';');) {
    if (folder.empty()) continue;
    if (std::optional<std::string> found = program_at(fs::path(folder) / path_of(name))) return found;
  }
  return std::nullopt;
}

// Environments have no python3 here, and the one on PATH is often a link to the Microsoft Store.
std::optional<std::string> find_python() { return find_program("python"); }

Ending run_child(const std::vector<std::string>& words) {
  HANDLE errors = GetStdHandle(STD_ERROR_HANDLE);
  return run_to_its_end(words, GetFileType(errors) == FILE_TYPE_UNKNOWN ? GetStdHandle(STD_OUTPUT_HANDLE) : errors);
}

std::optional<std::string> first_line_from(const std::vector<std::string>& words) {
  constexpr DWORD kLongestLine = 256;
  const fs::path path = fs::temp_directory_path() / ("shipscan-output-" + std::to_string(GetCurrentProcessId()));
  const Handle output = own(CreateFileW(path.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, CREATE_ALWAYS,
                                        FILE_FLAG_DELETE_ON_CLOSE, nullptr));
  if (!output) throw std::system_error(last_error(), "cannot make a temporary file");
  if (run_to_its_end(words, output.get()).status != 0) return std::nullopt;
  std::string text(kLongestLine, '\0');
  DWORD size = 0;
  SetFilePointer(output.get(), 0, nullptr, FILE_BEGIN);
  ReadFile(output.get(), text.data(), kLongestLine, &size, nullptr);
  return text.substr(0, std::min<std::size_t>(size, text.find_first_of("\r\n")));
}

int become(const std::vector<std::string>& words) { return run_with_output(words, GetStdHandle(STD_OUTPUT_HANDLE)); }

}  // namespace shipscan::platform
