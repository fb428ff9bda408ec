// A training closure with three faults that no compiler points out, and the same closure once they are fixed.
#include <netinet/in.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstddef>
#include <iostream>
#include <memory>
#include <shipscan/shipscan.hpp>
#include <string>
#include <utility>
#include <vector>

namespace {

class HttpsClient {
 public:
  [[nodiscard]] bool ready() const { return ctx_ != nullptr; }

 private:
  std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> ctx_{SSL_CTX_new(TLS_client_method()), SSL_CTX_free};
};

struct Store {
  virtual ~Store() = default;
  [[nodiscard]] virtual std::string url_of(int shard) const = 0;
};

class BucketStore : public Store {
 public:
  explicit BucketStore(std::string bucket) : bucket_(std::move(bucket)) {}
  [[nodiscard]] std::string url_of(int shard) const override {
    return client_.ready() ? bucket_ + "/" + std::to_string(shard) + ".tar" : "";
  }

 private:
  std::string bucket_;
  HttpsClient client_;
};

class Dataset {
 public:
  explicit Dataset(const std::string& bucket) : store_(std::make_shared<BucketStore>(bucket)) {}
  [[nodiscard]] std::size_t rows_in(int shard) const { return store_->url_of(shard).size(); }

 private:
  std::shared_ptr<Store> store_;
};

class Metrics {
 public:
  Metrics() = default;
  Metrics(const Metrics&) = delete;
  Metrics& operator=(const Metrics&) = delete;
  ~Metrics() { close(sock_); }

 private:
  int sock_ = socket(AF_INET, SOCK_DGRAM, IPPROTO_UDP);
};

class Trainer {
 public:
  // Reading `rate_` captures `this`; asking for the table's size copies the table.
  [[nodiscard]] auto first_attempt(const Dataset& dataset, const std::vector<float>& embeddings) const {
    return [=, this](int shard) {
      const std::size_t rows = dataset.rows_in(shard);
      const std::size_t vocabulary = embeddings.size() / kWidth;
      return rate_ * static_cast<double>(rows * vocabulary);
    };
  }

  // The task takes the three values that it needs, and the worker makes its own client.
  [[nodiscard]] auto fixed(const std::string& bucket, const std::vector<float>& embeddings) const {
    return [bucket, rate = rate_, vocabulary = embeddings.size() / kWidth](int shard) {
      return rate * static_cast<double>(Dataset(bucket).rows_in(shard) * vocabulary);
    };
  }

  static constexpr std::size_t kWidth = 256;

 private:
  double rate_ = 0.01;
  Metrics metrics_;
};

}  // namespace

int main() {
  const std::string bucket = "https://images.example";
  const Dataset dataset(bucket);
  const std::vector<float> embeddings(50'000 * Trainer::kWidth);
  const Trainer trainer;

  const shipscan::Report before = shipscan::inspect(trainer.first_attempt(dataset, embeddings));
  std::cout << before << "\nAfter the fixes:\n\n";

  const shipscan::Report after = shipscan::inspect(trainer.fixed(bucket, embeddings));
  std::cout << after;
  return !before.ok() && after.ok() ? 0 : 1;
}
