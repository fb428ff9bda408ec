// Control messages between a driver and its local workers, over a Unix socket that has no file. Data goes by
// descriptor; a peer that dies closes the channel.
#pragma once

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace shipscan::runtime {

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

/// Throws std::system_error, with errno, if `result` is negative.
int checked_call(long result, const char* what);

struct Message {
  enum class Kind : std::uint8_t {
    hello,    ///< From a worker.
    welcome,  ///< To it, with standard output and error; to rank 0 also with the job. `number` is whether to use GPUs.
    results,  ///< From rank 0.
    failure,
    done,
  };

  Kind kind;
  std::int32_t number = 0;  ///< A worker's rank.
  std::string text{};
  std::vector<Descriptor> descriptors{};
};

/// Returns false if the peer is gone.
bool send_message(const Descriptor& channel, Message::Kind kind, int number, std::string_view text = {},
                  std::span<const int> descriptors = {});

/// Nothing if the peer is gone.
[[nodiscard]] std::optional<Message> receive_message(const Descriptor& channel);

/// A listening socket, and the name that reaches it.
[[nodiscard]] std::pair<Descriptor, std::string> listen_for_workers();

/// Both are empty unless the peer is there, and is a process of the same user.
[[nodiscard]] Descriptor accept_worker(const Descriptor& listener);
[[nodiscard]] Descriptor connect_to_driver(const std::string& name);

}  // namespace shipscan::runtime
