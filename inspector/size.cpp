// shipscan size
#include <array>
#include <filesystem>
#include <fstream>
#include <optional>
#include <stdexcept>
#include <string>

#include "commands.hpp"
#include "core/units.hpp"
#include "files/read_path.hpp"
#include "output.hpp"
#include "platform/path.hpp"
#include "policy.hpp"
#include "progress.hpp"
#include "report/saved_report.hpp"

namespace shipscan::inspector {
namespace {

// A pipe is read too, for `shipscan diff <(git show main:baseline.json) ...`.
std::optional<Report> saved_report(const std::string& path) {
  constexpr std::size_t kLargestReport = 256'000'000;
  std::error_code error;
  const std::filesystem::path file = platform::path_of(path);
  const bool pipe = std::filesystem::is_fifo(file, error);
  if (!pipe && !std::filesystem::is_regular_file(file, error)) return std::nullopt;

  std::ifstream in(file, std::ios::binary);
  std::string bytes;
  std::array<char, 4096> block{};
  const auto read_block = [&] {
    in.read(block.data(), block.size());
    bytes.append(block.data(), static_cast<std::size_t>(in.gcount()));
  };
  read_block();
  if (!report::starts_like_json(bytes)) {
    if (pipe) throw std::runtime_error("only a JSON report can be read from a pipe, and this holds none");
    return std::nullopt;
  }
  while (in && bytes.size() <= kLargestReport) read_block();
  if (in) throw std::runtime_error("a JSON report can be at most " + core::format_bytes(kLargestReport));
  return report::read_saved_report(bytes);
}

}  // namespace

Report report_on_file(const std::string& path) {
  try {
    if (std::optional<Report> saved = saved_report(path)) return *std::move(saved);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(path + ": " + error.what());
  }
  Progress progress("reading");
  const Report read =
      files::read_path(platform::path_of(path), {},
                       [&progress](std::uint64_t done, std::uint64_t total) { progress.update(done, total); });
  return {read.serializer(), read.tree(), read.findings(), read.silenced(), Report::Subject::file};
}

int size(const Arguments& arguments) {
  if (arguments.operands.size() != 1) throw UsageError("size needs one file or folder");
  const Policy policy(arguments);
  const std::string& path = arguments.operands.front();
  return deliver(arguments, policy.apply(report_on_file(path)), path);
}

}  // namespace shipscan::inspector
