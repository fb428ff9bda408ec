// How one rank of a launch waits for the others, hears that one has failed, and tells of a failure itself.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runtime/calls.hpp"
#include "runtime/mpi.hpp"

namespace shipscan::runtime {

struct Failure {
  int rank;
  std::string cause;
};

/// Hears first of a failure that this rank has found, and need not return.
using Witness = std::function<void(const Failure&)>;

/// Unwinds a task whose launch has failed. It is no std::exception, so that the task's handlers let it pass.
struct Interrupted {};

class Watch {
 public:
  /// Every rank of `world` calls this together.
  Watch(MPI_Comm world, Witness witness);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  /// Zero is none.
  void set_timeout(std::chrono::duration<double> timeout) { timeout_ = timeout; }

  /// Throws Interrupted if the launch fails first, or if `call` takes longer than the timeout.
  void wait(const Call& call, const std::function<bool()>& done);

  /// Takes the messages that have come. That also moves on those that this rank has sent.
  void listen();

  [[nodiscard]] bool has_failed() const { return failure_ || cancelled_; }

  /// The first that this rank has found or heard of. Only rank 0 hears what the others find.
  [[nodiscard]] const std::optional<Failure>& failure() const { return failure_; }
  void fail(Failure failure);
  void fail_with_current_exception();

  /// Tells rank 0 of the failure; or, on rank 0, tells the others to stop. It does so once, and does not wait.
  void tell();

  /// Returns false if rank 0 has not answered in time, as when it is busy computing.
  [[nodiscard]] bool await_answer();

 private:
  enum class Tag : std::uint8_t { failure, cancel, roll_call, present };

  void send(int to, Tag tag, int number, const std::string& text = {});
  void call_the_roll(const Call& call, const std::function<bool()>& done);

  MPI_Comm ranks_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  Witness witness_;
  std::chrono::duration<double> timeout_{};
  std::optional<Failure> failure_;
  bool cancelled_ = false;
  std::optional<std::chrono::steady_clock::time_point> told_;
  bool has_sent_ = false;
  int roll_calls_ = 0;
  std::vector<int> missing_;  // From the latest of them.
};

}  // namespace shipscan::runtime
