// What the manual's snippets leave to the reader.
#include <array>
#include <cereal/types/vector.hpp>
#include <iostream>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

const auto task = [rate = 0.1] { return rate; };

struct Job {
  int steps = 3;

  template <typename Archive>
  void serialize(Archive& archive, std::uint32_t /*version*/) {
    archive & steps;
  }
};
const Job job;
struct Vocabulary : Job {};
struct Mesh : Job {};

struct kv_client;
struct Config {};

struct Lease {
  [[nodiscard]] bool held() const { return false; }
};

struct Halo {
  float* values_;
  int count_;
};

struct Trainer {
  Config* config_;
};

struct Image {
  [[nodiscard]] int width() const { return 2; }
  [[nodiscard]] int height() const { return 3; }
  char* pixels_;
};

struct Client {
  explicit Client(std::string url) : url_(std::move(url)) {}
  [[nodiscard]] std::string url() const { return url_; }
  std::string url_;
};

struct Dataset {
  [[nodiscard]] std::string url() const { return url_; }
  std::string url_;
  Client client_;
};

struct Source : Client {
  using Client::Client;
  virtual ~Source() = default;
};
struct Bucket : Source {
  using Source::Source;
};
struct Disk : Source {
  using Source::Source;
};

void run_snippets();

std::vector<double> read_data() {
  run_snippets();
  return {1, 2, 3, 4, 5};
}
