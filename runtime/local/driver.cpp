#include "runtime/local/driver.hpp"

#include <poll.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <iostream>
#include <optional>
#include <utility>

#include "runtime/local/channel.hpp"
#include "runtime/local/launcher.hpp"
#include "runtime/local/memfd_message.hpp"

namespace shipscan::runtime {
namespace {

class Driver {
 public:
  Driver(const std::vector<std::string>& arguments, int workers, Descriptor job, bool on_gpus)
      : job_(std::move(job)), on_gpus_(on_gpus), workers_(workers) {
    auto [listener, name] = listen_for_workers();
    launcher_.emplace(arguments, workers, name);
    listener_ = std::move(listener);
  }

  std::vector<Bytes> run() {
    constexpr int kPollMilliseconds = 50;
    while (done_ < workers_) {
      std::vector<pollfd> watched{{listener_.get(), POLLIN, 0}};
      for (const Peer& peer : peers_) watched.push_back({peer.channel.get(), POLLIN, 0});
      const int ready = poll(watched.data(), watched.size(), kPollMilliseconds);
      if (ready < 0 && errno != EINTR) checked_call(ready, "wait for the workers");
      if (ready == 0 && launcher_->has_ended()) {
        throw std::runtime_error("shipscan: the workers did not reach shipscan::init and start: " +
                                 launcher_->last_words());
      }
      for (std::size_t i = 1; ready > 0 && i < watched.size(); ++i) {
        if (watched[i].revents != 0) hear(peers_[i - 1]);
      }
      if (ready > 0 && watched[0].revents != 0) peers_.push_back({accept_worker(listener_)});
    }
    return std::move(results_);
  }

 private:
  struct Peer {
    Descriptor channel;
    std::optional<int> rank{};
  };

  void hear(Peer& peer) {
    const std::optional<Message> message = receive_message(peer.channel);
    if (!message) {
      if (peer.rank) throw WorkerFailed(*peer.rank, "was killed");
      peer = {};
      return;
    }
    switch (message->kind) {
      case Message::Kind::hello: {
        peer.rank = message->number;
        const std::array descriptors{STDOUT_FILENO, STDERR_FILENO, job_.get()};
        send_message(peer.channel, Message::Kind::welcome, on_gpus_ ? 1 : 0, {},
                     std::span(descriptors).first(*peer.rank == 0 ? 3 : 2));
        if (*peer.rank == 0) job_ = Descriptor();
        return;
      }
      case Message::Kind::results: {
        const MemfdMessage memfd(message->descriptors.at(0));
        for (const std::span<const std::byte> part : memfd.parts()) results_.emplace_back(part.begin(), part.end());
        return;
      }
      case Message::Kind::done:
        ++done_;
        peer = {};
        return;
      default:
        throw WorkerFailed(message->number, message->text);
    }
  }

  // Closing the channels ends the workers, so they go first; then the launcher is waited for.
  std::optional<Launcher> launcher_;
  Descriptor listener_;
  std::vector<Peer> peers_;
  Descriptor job_;
  bool on_gpus_;
  int workers_;
  int done_ = 0;
  std::vector<Bytes> results_;
};

}  // namespace

std::vector<Bytes> run_locally(const std::vector<std::string>& arguments, int workers, const Bytes& entry, Bytes task,
                               bool on_gpus) {
  Descriptor job = write_memfd_message({entry, task});
  task = Bytes();
  std::cout.flush();  // The workers write to the same place.
  std::fflush(nullptr);
  return Driver(arguments, workers, std::move(job), on_gpus).run();
}

}  // namespace shipscan::runtime
