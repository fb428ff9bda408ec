// Classes whose serialize() suits both cereal and Boost, and what either adapter must say of them.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/resources.hpp"
#include "support/shipping.hpp"

namespace shipscan::test {

enum class Split : std::uint8_t { train, test };

struct Record {
  std::string path = "train/0001.jpg";
  Split split = Split::test;
  std::array<float, 4> box{};

  template <typename Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive & path & split & box;
  }
};

class Dataset {
 public:
  template <typename Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive & records_ & weights_ & first_ & again_ & state_->step & state_->notes;
  }

 private:
  struct State {
    long step = 3;
    std::vector<std::string> notes{"one", "two"};
  };

  std::vector<Record> records_ = std::vector<Record>(100);
  std::map<std::string, std::vector<float>> weights_{{"bias", std::vector<float>(10)},
                                                     {"kernel", std::vector<float>(5000)}};
  std::shared_ptr<Record> first_ = std::make_shared<Record>();
  std::shared_ptr<Record> again_ = first_;
  std::unique_ptr<State> state_ = std::make_unique<State>();
};

struct Forgetful {
  int epochs = 3;
  double rate = 0.1;
  std::mutex guard;
  Log log;

  template <typename Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive & epochs;
  }
};

struct Converting {
  float rate = 0.5;

  template <typename Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    double wide = rate;
    archive & wide;
  }
};

struct Leaky {
  int socket_fd = -1;
  std::vector<int> client_fds;
  int count = 1;
  std::FILE* file = open_file();

  template <typename Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    auto number = reinterpret_cast<std::uintptr_t>(file);
    archive & socket_fd & client_fds & count & number;
  }
};

struct Throwing {
  int state = 0;

  template <typename Archive>
  void serialize(Archive& /*archive*/, unsigned /*version*/) {
    throw std::runtime_error("not ready");
  }
};

struct Store {
  virtual ~Store() = default;
  int shards = 2;

  template <typename Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive & shards;
  }
};

struct Unregistered : Store {};

struct Job {
  std::vector<std::shared_ptr<Store>> stores;
  Throwing later;

  template <typename Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive & stores & later;
  }
};

/// pack() cannot ship its `log`, which its serialize() leaves to the constructor. Each test has its own `N`.
template <int N>
struct Journal {
  std::vector<std::string> lines;
  Log log;

  template <typename Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive & lines;
  }
};

/// `trace` gives the adapter's report, having checked its total against the real archive.
inline void expect_members_by_name(const auto& trace) {
  const Report report = trace(Dataset());
  EXPECT_EQ(summary(report), "");
  EXPECT_EQ(node_at(report, "Dataset.records_[*].path").bytes, 100U * (8 + 14));
  EXPECT_EQ(node_at(report, "Dataset.records_[*]").count, 100U);
  EXPECT_EQ(report.largest(1).at(0).path, "Dataset.weights_['kernel']");
  EXPECT_EQ(node_at(report, "Dataset.first_.path").bytes, 8U + 14);
  EXPECT_LT(node_at(report, "Dataset.again_").bytes, 12U);
  EXPECT_EQ(node_at(report, "Dataset.state_.step").bytes, 8U);
}

inline void expect_only_forgotten_members_named(const auto& trace) {
  EXPECT_EQ(summary(trace(Forgetful())), "skipped-member Forgetful.rate");
  EXPECT_EQ(summary(trace(Converting())), "");
}

inline void expect_handles_written_as_numbers_found(const auto& trace) {
  const Channel channel(Channel::Kind::sockets);
  EXPECT_EQ(summary(trace(Leaky{-1, {-1}, channel[0], nullptr})), "");
  EXPECT_EQ(summary(trace(Leaky{channel[0], {-1, channel[1]}})),
            "socket Leaky.socket_fd; socket Leaky.client_fds[1]; file-handle Leaky.file");
}

inline void expect_failures_named(const auto& inspect) {
  const Report report = inspect(Job{{std::make_shared<Store>(), std::make_shared<Unregistered>()}, {}});
  EXPECT_EQ(summary(report), "unregistered-type Job.stores[1]; reducer-raised Job.later");
  EXPECT_EQ(report.findings().at(0).type, "shipscan::test::Unregistered");
}

template <typename Journal, void (*Use)()>
void expect_serialize_ships() {
  const auto task = [journal = Journal{{"a", "b"}, {}}] {
    return text(journal.lines[1], journal.log.file == open_file());
  };
  EXPECT_EQ(findings(task), "file-handle task.journal.log.file");
  Use();
  EXPECT_EQ(run_elsewhere<Use>(task), "b 1");
}

}  // namespace shipscan::test
