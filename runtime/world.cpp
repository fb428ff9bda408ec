#include "runtime/world.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <utility>

#include "runtime/mpi_lifetime.hpp"

namespace shipscan::runtime {
namespace {

[[noreturn]] void abort_job(const std::string& why) {
  std::cerr << why << std::endl;  // NOLINT(performance-avoid-endl)
  // MPICH's launcher drops the output that it has not yet read.
  const auto is_read = [](int pipe) {
    int unread = 0;
    return ioctl(pipe, FIONREAD, &unread) != 0 || unread == 0;
  };
  wait_until([&] { return is_read(STDOUT_FILENO) && is_read(STDERR_FILENO); }, std::chrono::seconds(1));
  MPI_Abort(MPI_COMM_WORLD, 1);
  std::terminate();
}

void flush_output() {
  std::cout.flush();
  std::fflush(nullptr);
}

}  // namespace

World::World(const detail::RootType& entry, Witness witness) : entry_(entry), witness_(std::move(witness)) {
  start_mpi([this] { before_finalize(); });
  MPI_Comm_dup(MPI_COMM_WORLD, &ranks_);
  MPI_Comm_rank(ranks_, &rank_);
  MPI_Comm_size(ranks_, &size_);
  MPI_Comm_split_type(ranks_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node_ranks_);
  MPI_Comm_rank(node_ranks_, &local_rank_);
  node_ = rank_;
  MPI_Bcast(&node_, 1, MPI_INT, 0, node_ranks_);
}

// Not a blocking broadcast, in which idle ranks would each keep a core busy. All have the order when it returns.
bool World::exchange(Order& order, std::chrono::duration<double> patience) {
  MPI_Request request = MPI_REQUEST_NULL;
  const auto complete = [&request] { return is_complete(request); };
  MPI_Ibcast(&order, sizeof order, MPI_BYTE, 0, ranks_, &request);
  if (!wait_until(complete, patience)) return false;
  MPI_Ibarrier(ranks_, &request);
  return wait_until(complete, patience);
}

void World::give(Order& order) {
  constexpr std::chrono::seconds kPatience(4);
  if (!exchange(order, std::exchange(has_failed_, false) ? kPatience : kForever)) {
    flush_output();
    abort_job("shipscan: ending the job, since some workers are still in the task that failed");
  }
}

// The ranks of a node call this together.
GpuList World::choose_gpu() {
  int local_size = 0;
  MPI_Comm_size(node_ranks_, &local_size);
  const GpuList own = list_gpus();
  std::vector<GpuList> all(static_cast<std::size_t>(local_size));
  MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, node_ranks_);
  gpu_ = choose_gpus(all)[static_cast<std::size_t>(local_rank_)];
  return own;
}

std::vector<RankFacts> World::gather_facts(bool ask_for_gpus) {
  const GpuList seen = ask_for_gpus ? choose_gpu() : GpuList();
  const RankFacts own = own_facts(node_, seen, gpu_);
  std::vector<RankFacts> all(rank_ == 0 ? static_cast<std::size_t>(size_) : 0);
  MPI_Gather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, 0, ranks_);
  return all;
}

std::vector<RankFacts> World::describe(bool ask_for_gpus) {
  if (has_mpi_ended())
    throw std::logic_error("shipscan: launch was called after MPI_Finalize, which ended the workers");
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
  end_mpi();
}

// MPI_Finalize waits for every rank, and the others are waiting for an order.
void World::before_finalize() {
  flush_output();
  if (group_ != nullptr) {
    const Failure failure{rank_, "called MPI_Finalize before the task returned"};
    if (witness_) witness_(failure);
    abort_job(WorkerFailed(failure.rank, failure.cause).what());
  }
  if (Order stop; rank_ == 0) give(stop);
}

std::vector<Bytes> World::work(const Order& order, const Job* job) {
  Group group(ranks_, local_rank_, [this](const Failure& failure) {
    flush_output();
    if (witness_) witness_(failure);
  });
  group_ = &group;
  std::vector<Bytes> results;
  try {
    if (order.gpus) {
      if (const GpuList seen = choose_gpu(); seen.count == 0) throw std::runtime_error(seen.why_none.data());
      group.take_gpu(gpu_);
    }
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
    group.watch().set_timeout(std::chrono::duration<double>(start->timeout_seconds));
    Bytes result = start->run(task, worker, start->for_result);
    flush_output();
    results = group.gather(std::move(result));
  } catch (...) {
    group.watch().fail_with_current_exception();
  }
  group_ = nullptr;
  if (!group.watch().has_failed()) return results;
  wind_up(group);
  if (rank_ == 0) throw WorkerFailed(group.watch().failure()->rank, group.watch().failure()->cause);
  return {};
}

void World::wind_up(Group& group) {
  has_failed_ = true;
  flush_output();
  group.give_up();
  if (Watch& watch = group.watch(); !watch.await_answer()) {
    abort_job(WorkerFailed(watch.failure()->rank, watch.failure()->cause).what());
  }
}

void World::leave(int status) {
  constexpr std::chrono::seconds kGrace(2);
  if (group_ == nullptr) {
    if (rank_ == 0) end_mpi();
    return;
  }
  const std::string cause = "exited with status " + std::to_string(status) + " before the task returned";
  if (rank_ == 0) abort_job(WorkerFailed(0, cause).what());
  group_->watch().fail({rank_, cause});
  wind_up(*group_);
  std::this_thread::sleep_for(kGrace);  // The launcher ends the job with this process, and rank 0 should have its say.
  if (status == 0) MPI_Abort(MPI_COMM_WORLD, 1);  // Or MPICH's would report success.
}

}  // namespace shipscan::runtime
