#include "runtime/world.hpp"

#include <cxxabi.h>

#include <cstdio>
#include <exception>
#include <iostream>
#include <string>
#include <typeinfo>
#include <utility>

#include "native/abi/itanium.hpp"
#include "native/dwarf/type_text.hpp"

namespace shipscan::runtime {
namespace {

std::string current_exception_text() {
  try {
    throw;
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

[[noreturn]] void abort_job(const std::string& why) {
  std::cerr << why << std::endl;  // NOLINT(performance-avoid-endl)
  MPI_Abort(MPI_COMM_WORLD, 1);
  std::terminate();
}

void flush_output() {
  std::cout.flush();
  std::fflush(nullptr);
}

}  // namespace

World::World(const detail::RootType& entry, Witness witness) : entry_(entry), witness_(std::move(witness)) {
  int ready = 0;
  MPI_Initialized(&ready);
  if (ready == 0) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &ready);
  MPI_Comm_dup(MPI_COMM_WORLD, &ranks_);
  MPI_Comm_rank(ranks_, &rank_);
  MPI_Comm_size(ranks_, &size_);
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(ranks_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &local_rank_);
  node_ = rank_;
  MPI_Bcast(&node_, 1, MPI_INT, 0, node);
  MPI_Comm_free(&node);
}

// Not a blocking broadcast, in which idle ranks would each keep a core busy. All have the order when it returns.
bool World::exchange(Order& order, std::chrono::nanoseconds patience) {
  MPI_Request request = MPI_REQUEST_NULL;
  const auto complete = [&request] { return is_complete(request); };
  MPI_Ibcast(&order, sizeof order, MPI_BYTE, 0, ranks_, &request);
  if (!wait_until(complete, patience)) return false;
  MPI_Ibarrier(ranks_, &request);
  return wait_until(complete, patience);
}

void World::give(Order& order) {
  constexpr std::chrono::seconds kPatience(4);
  if (!exchange(order, std::exchange(has_failed_, false) ? kPatience : std::chrono::nanoseconds::max())) {
    flush_output();
    abort_job("shipscan: ending the job, since some workers are still in the task that failed");
  }
}

std::vector<RankFacts> World::gather_facts(bool ask_for_gpus) {
  const RankFacts own = own_facts(node_, local_rank_, ask_for_gpus);
  std::vector<RankFacts> all(rank_ == 0 ? static_cast<std::size_t>(size_) : 0);
  MPI_Gather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, 0, ranks_);
  return all;
}

std::vector<RankFacts> World::describe(bool ask_for_gpus) {
  Order order{Order::Kind::describe, ask_for_gpus};
  give(order);
  return gather_facts(ask_for_gpus);
}

std::vector<Bytes> World::run(const Job& job) {
  Order order{Order::Kind::run, job.on_gpus, job.entry.size(), job.task.size()};
  give(order);
  return work(order, &job);
}

void World::serve() {
  for (Order order; exchange(order) && order.kind != Order::Kind::stop;) {
    if (order.kind == Order::Kind::describe) {
      gather_facts(order.gpus);
    } else {
      work(order, nullptr);
    }
  }
  finalize();
}

void World::stop() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (finalized != 0) return;
  Order order;
  give(order);
  finalize();
}

void World::finalize() {
  flush_output();
  MPI_Finalize();
}

std::vector<Bytes> World::work(const Order& order, const Job* job) {
  Group group(ranks_, local_rank_);
  group_ = &group;
  std::vector<Bytes> results;
  try {
    if (order.gpus) group.take_gpu();
    // Not a vector, which would first be filled with zeros.
    const auto received = std::make_unique_for_overwrite<std::byte[]>(  // NOLINT(modernize-avoid-c-arrays)
        job != nullptr ? 0 : order.entry_size + order.task_size);
    const std::span<const std::byte> entry = job != nullptr ? job->entry : std::span(received.get(), order.entry_size);
    const std::span<const std::byte> task =
        job != nullptr ? job->task : std::span(received.get() + order.entry_size, order.task_size);
    for (const std::span<const std::byte> bytes : {entry, task}) {
      group.broadcast(const_cast<std::byte*>(bytes.data()), bytes.size(), 0, std::nullopt);
    }
    Worker worker(group);
    const Unpacked<detail::Entry> start(detail::unpack(entry, entry_));
    Bytes result = start->run(task, worker, start->for_result);
    flush_output();
    results = group.gather(std::move(result));
  } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): the group has the cause
  } catch (...) {
    group.fail(current_exception_text());
  }
  group_ = nullptr;
  if (!group.failure() && (rank_ != 0 || !results.empty())) return results;
  wind_up(group);
  if (rank_ == 0) throw WorkerFailed(group.failure()->rank, group.failure()->cause);
  return {};
}

void World::wind_up(Group& group) {
  has_failed_ = true;
  flush_output();
  const Failure& failure = *group.failure();
  if (witness_ && failure.rank == rank_) witness_(failure);
  if (!group.spread_failure()) abort_job(WorkerFailed(failure.rank, failure.cause).what());
}

void World::leave(int status) {
  constexpr std::chrono::seconds kGrace(2);
  if (group_ == nullptr) {
    if (rank_ == 0) stop();
    return;
  }
  const std::string cause = "exited with status " + std::to_string(status) + " before the task returned";
  if (rank_ == 0) abort_job(WorkerFailed(0, cause).what());
  group_->fail(cause);
  if (group_->failure()) wind_up(*group_);
  std::this_thread::sleep_for(kGrace);  // The launcher ends the job with this process, and rank 0 should have its say.
}

}  // namespace shipscan::runtime
