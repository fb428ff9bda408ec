// Each way out that a finding's help offers. Only `trace` is left without one.
#include <cstdio>
#include <memory>
#include <shipscan/shipscan.hpp>
#include <string>

namespace {

using File = std::FILE;

struct Logger {
  std::string path;
  File* file;
};

struct Reader {
  std::unique_ptr<File, int (*)(File*)> file{nullptr, std::fclose};
  std::FILE* trace = nullptr;
};

struct Rows {
  const float* data;
  int count;
};

}  // namespace

std::size_t ship() {
  shipscan::declare_codec<Logger>([](const Logger& logger) { return logger.path; },
                                  [](const std::string& path) { return Logger{path, nullptr}; });
  shipscan::declare_rebuilt<Reader>("file", [] { return Reader().file; });
  shipscan::declare_extent<Rows>("data", "count");
  return shipscan::pack([logger = Logger{}, reader = Reader{}, rows = Rows{}] {}).size();
}
