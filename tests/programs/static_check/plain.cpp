// A program that knows nothing of shipscan, and leaves a mark if it is run.
#include <cstdio>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace data {

struct Config {
  std::string path;
  std::vector<double> rates;
};

struct Plugin {
  virtual ~Plugin() = default;
};

struct Undecided {
  std::function<void()> hook;
  std::mutex guard;
  const float* rows = nullptr;
  void* context = nullptr;
  std::shared_ptr<Plugin> plugin;
  int pipe = 0;
};

template <typename Source>
struct Loader {
  Config config;
  Source source;
};

using FileLoader = Loader<std::FILE*>;

}  // namespace data

int main() {
  const data::Undecided undecided;
  const data::Loader<int> numbers{};
  const data::FileLoader files{{}, std::fopen("mark", "w")};
  const auto refused = [files] { return files.source != nullptr; };
  const auto fine = [numbers] { return numbers.source == 0; };
  return refused() && fine() && !undecided.hook ? 0 : 1;
}
