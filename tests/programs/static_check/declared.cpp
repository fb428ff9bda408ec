// Each way out that a finding's help offers. Only `trace` is left without one.
#include <cstdint>
#include <cstdio>
#include <memory>
#include <shipscan/shipscan.hpp>
#include <string>
#include <vector>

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

template <typename T>
struct Pool : std::allocator<T> {
  template <typename Other>
  struct rebind {
    using other = Pool<Other>;
  };
};

struct Source {
  virtual ~Source() = default;
};

struct Disk : Source {
  File* file = nullptr;
};

struct Cache {
  std::vector<Logger, Pool<Logger>> loggers;
  Disk disk;
  std::uintptr_t entry = 0;
};

}  // namespace

std::size_t ship() {
  shipscan::declare_codec<Logger>([](const Logger& logger) { return logger.path; },
                                  [](const std::string& path) { return Logger{path, nullptr}; });
  shipscan::declare_rebuilt<Reader>("file", [] { return Reader().file; });
  shipscan::declare_extent<Rows>("data", "count");
  shipscan::declare_base_codec<Source>([](const Source&) { return 0; },
                                       [](int, shipscan::Destination& to) { to.emplace<Disk>(); });
  return shipscan::pack([logger = Logger{}, reader = Reader{}, rows = Rows{}, cache = Cache{}] {}).size();
}
