#include "runtime/watch.hpp"

#include <cxxabi.h>

#include <shipscan/pack.hpp>

#include <cstring>
#include <exception>
#include <sstream>
#include <string_view>
#include <typeinfo>
#include <utility>

#include "native/abi/itanium.hpp"
#include "native/dwarf/type_text.hpp"

namespace shipscan::runtime {
namespace {

// Nothing for Interrupted, whose cause is already known.
std::optional<std::string> current_exception_text() {
  try {
    throw;
  } catch (const Interrupted&) {
    return std::nullopt;
  } catch (const NotShippable& error) {
    return "has a result that cannot be shipped:\n" + std::string(error.what());
  } catch (const BadPayload& error) {
    const std::string_view what = error.what();
    return "could not unpack the task: " + std::string(what.substr(what.find(' ') + 1)) +
           " (workers run main() only up to shipscan::init)";
  } catch (const std::exception& error) {
    return "threw " + dwarf::tidy(abi::demangle(typeid(error).name())) + ": " + error.what();
  } catch (...) {
    const std::type_info* type = __cxxabiv1::__cxa_current_exception_type();
    return "threw " + (type != nullptr ? dwarf::tidy(abi::demangle(type->name())) : "an exception");
  }
}

Failure timed_out(const Call& call, int waiting, const std::vector<int>& missing, double seconds) {
  std::ostringstream cause;
  if (missing.empty()) {
    cause << describe(call) << ", and that had not finished after " << seconds
          << " s, although every worker had reached it";
    return {waiting, cause.str()};
  }
  cause << "had not come " << seconds << " s after worker " << waiting << ' ' << describe(call) << "; missing: worker"
        << (missing.size() > 1 ? "s" : "");
  for (const int rank : missing) cause << (rank == missing.front() ? " " : ", ") << rank;
  return {missing.front(), cause.str()};
}

}  // namespace

Watch::Watch(MPI_Comm world, Witness witness) : witness_(std::move(witness)) {
  MPI_Comm_dup(world, &ranks_);
  MPI_Comm_rank(ranks_, &rank_);
  MPI_Comm_size(ranks_, &size_);
}

// A message that nobody took must not turn up on a later communicator with the same number.
Watch::~Watch() {
  if (!has_sent_ && !has_failed()) MPI_Comm_free(&ranks_);
}

void Watch::send(int to, Tag tag, int number, const std::string& text) {
  has_sent_ = true;
  auto& message = *new std::string(sizeof number, '\0');  // The receiver may never take it, so it is never done with.
  std::memcpy(message.data(), &number, sizeof number);
  message += text;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(message.data(), static_cast<int>(message.size()), MPI_CHAR, to, static_cast<int>(tag), ranks_, &request);
  MPI_Request_free(&request);
}

void Watch::listen() {
  int arrived = 0;
  MPI_Status status;
  while (MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, ranks_, &arrived, &status) == MPI_SUCCESS && arrived != 0) {
    int length = 0;
    MPI_Get_count(&status, MPI_CHAR, &length);
    std::string message(static_cast<std::size_t>(length), '\0');
    MPI_Recv(message.data(), length, MPI_CHAR, status.MPI_SOURCE, status.MPI_TAG, ranks_, MPI_STATUS_IGNORE);
    int number = 0;
    std::memcpy(&number, message.data(), sizeof number);
    switch (static_cast<Tag>(status.MPI_TAG)) {
      case Tag::failure:
        fail({number, message.substr(sizeof number)});
        cancelled_ = true;
        break;
      case Tag::cancel:
        cancelled_ = true;
        break;
      case Tag::roll_call:
        send(status.MPI_SOURCE, Tag::present, number);
        break;
      case Tag::present:
        if (number == roll_calls_) std::erase(missing_, status.MPI_SOURCE);
        break;
    }
  }
}

void Watch::wait(const Call& call, const std::function<bool()>& done) {
  const auto done_or_interrupted = [&] {
    if (done()) return true;
    listen();
    if (has_failed()) throw Interrupted();  // NOLINT(bugprone-std-exception-baseclass)
    return false;
  };
  // A task that has returned waits for no collective: the others may have much more to do.
  const bool limited = timeout_.count() > 0 && call.kind != Call::Kind::finish;
  if (!wait_until(done_or_interrupted, limited ? timeout_ : kForever)) call_the_roll(call, done_or_interrupted);
}

// MPI does not say whom a collective is waiting for. But only a rank that waits too listens, and so answers.
void Watch::call_the_roll(const Call& call, const std::function<bool()>& done) {
  constexpr std::chrono::seconds kTimeToAnswer(2);
  ++roll_calls_;
  missing_.clear();
  for (int to = 0; to < size_; ++to) {
    if (to == rank_) continue;
    missing_.push_back(to);
    send(to, Tag::roll_call, roll_calls_);
  }
  if (wait_until(done, kTimeToAnswer)) return;
  fail(timed_out(call, rank_, missing_, timeout_.count()));
  throw Interrupted();  // NOLINT(bugprone-std-exception-baseclass)
}

void Watch::fail(Failure failure) {
  if (!has_failed()) failure_ = std::move(failure);
}

void Watch::fail_with_current_exception() {
  if (std::optional<std::string> cause = current_exception_text()) fail({rank_, std::move(*cause)});
}

void Watch::tell() {
  if (told_) return;
  told_ = std::chrono::steady_clock::now();
  if (!cancelled_) witness_(*failure_);
  if (rank_ == 0) {
    for (int to = 1; to < size_; ++to) send(to, Tag::cancel, 0);
  } else if (!cancelled_) {
    send(0, Tag::failure, failure_->rank, failure_->cause);
  }
}

bool Watch::await_answer() {
  constexpr std::chrono::seconds kPatience(5);
  const auto answered = [this] {
    listen();
    return cancelled_;
  };
  return rank_ == 0 || wait_until(answered, *told_ + kPatience - std::chrono::steady_clock::now());
}

}  // namespace shipscan::runtime
