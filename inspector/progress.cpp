#include "progress.hpp"

#include <cstdlib>
#include <iostream>
#include <string_view>
#include <utility>

#include "core/units.hpp"
#include "platform/console.hpp"

namespace shipscan::inspector {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

bool has_terminal() {
  const char* kind = std::getenv("TERM");  // NOLINT(concurrency-mt-unsafe): the command has one thread
  return platform::stderr_is_terminal() && (kind == nullptr || std::string_view(kind) != "dumb");
}

}  // namespace

Progress::Progress(std::string activity) : activity_(std::move(activity)), shown_(has_terminal()) {
  if (shown_) std::cerr << activity_;
}

Progress::~Progress() {
  if (shown_) std::cerr << kEraseLine;
}

void Progress::update(std::uint64_t done, std::uint64_t total) {
  if (!shown_ || total == 0) return;
  const int percent =
      done >= total ? 100 : static_cast<int>(100 * static_cast<double>(done) / static_cast<double>(total));
  if (std::exchange(percent_, percent) == percent) return;
  std::cerr << std::string(kEraseLine) + activity_ + ": " + std::to_string(percent) + "% of " +
                   core::format_bytes(total);
}

}  // namespace shipscan::inspector
