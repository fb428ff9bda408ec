// What a launched task knows of its place among the workers, and how it talks to the others.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

// Only a program that calls the functions over these needs LibTorch.
namespace at {
class Tensor;
}  // namespace at
namespace c10 {
struct Device;
}  // namespace c10
namespace torch::nn {
class Module;
}  // namespace torch::nn

namespace shipscan {

namespace runtime {
class Group;
class World;
}  // namespace runtime

enum class Reduce : std::uint8_t { sum, mean, min, max };

/// The items from `begin` up to `end`.
struct Shard {
  std::int64_t begin;
  std::int64_t end;

  [[nodiscard]] std::int64_t size() const { return end - begin; }
};

namespace detail {

enum class Number : std::uint8_t { i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64 };

template <typename T>
constexpr Number number_of() {
  static_assert(std::is_arithmetic_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8, "all_reduce() takes numbers");
  if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Number::f32 : Number::f64;
  const int width = sizeof(T) == 8 ? 3 : static_cast<int>(sizeof(T) / 2);
  return static_cast<Number>((2 * width) + (std::is_signed_v<T> ? 0 : 1));
}

}  // namespace detail

/// Every worker must make the same collective calls, in the same order and with the same sizes, from the thread that
/// the task was called on. Where they differ, the launch fails and says how. Each call has finished when it returns.
class Worker {
 public:
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() = default;

  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;
  [[nodiscard]] int local_rank() const;  ///< Among the workers of this node.

  /// The number of this worker's GPU, which is the current CUDA device. Nothing if the launch runs on CPUs.
  [[nodiscard]] std::optional<int> device() const;

  /// The same for LibTorch: the CPU unless the worker has a GPU and LibTorch can use it.
  [[nodiscard]] c10::Device torch_device() const;

  /// This worker's share of `count` items. The shares differ in size by at most one.
  [[nodiscard]] Shard shard(std::int64_t count) const;

  /// This worker's items for one epoch, out of a shuffle of 0 to `count` that all workers make alike from `seed` and
  /// `epoch`. Every worker gets as many: where `count` does not divide, the shuffle's first few are used twice.
  [[nodiscard]] std::vector<std::int64_t> shuffled_shard(std::int64_t count, std::int64_t epoch,
                                                         std::uint64_t seed = 0) const;

  /// A seed that differs between workers, and is the same in every run with this `base`.
  [[nodiscard]] std::uint64_t seed(std::uint64_t base = 0) const;

  void barrier();

  /// The span may be in host memory or in that of the worker's GPU. Reduce::mean is for floating point.
  template <typename T, std::size_t N>
  void all_reduce(std::span<T, N> values, Reduce reduce = Reduce::sum) {
    static_assert(!std::is_const_v<T>, "all_reduce() writes its result into the span");
    all_reduce(values.data(), values.size(), detail::number_of<T>(), reduce);
  }
  void all_reduce(const at::Tensor& tensor, Reduce reduce = Reduce::sum);

  template <typename T, std::size_t N>
  void broadcast(std::span<T, N> values, int from = 0) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>, "broadcast() overwrites the span's bytes");
    broadcast(values.data(), values.size_bytes(), from);
  }
  void broadcast(const at::Tensor& tensor, int from = 0);

  /// Gives every worker the parameters and buffers that worker `from` has.
  void broadcast(torch::nn::Module& module, int from = 0);

  /// Every worker's value, by rank.
  template <typename T>
  [[nodiscard]] std::vector<T> all_gather(const T& value) {
    return all_gather(std::span(&value, 1));
  }

  /// Every worker's items in host memory, joined in the order of the ranks. Their numbers may differ.
  template <typename T, std::size_t N>
  [[nodiscard]] std::vector<std::remove_const_t<T>> all_gather(std::span<T, N> values) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>,
                  "all_gather() copies bytes: give it a plain value, a std::span of them or a tensor");
    const std::vector<std::byte> bytes = all_gather(values.data(), values.size(), sizeof(T));
    std::vector<std::remove_const_t<T>> all;
    all.reserve(bytes.size() / sizeof(T));
    std::array<std::byte, sizeof(T)> item{};
    for (std::size_t offset = 0; offset < bytes.size(); offset += sizeof(T)) {
      std::memcpy(item.data(), &bytes[offset], sizeof(T));
      all.push_back(std::bit_cast<std::remove_const_t<T>>(item));
    }
    return all;
  }

  /// The same along a tensor's first dimension, or a new one for a scalar. No gradient flows through it.
  [[nodiscard]] at::Tensor all_gather(const at::Tensor& tensor);

  /// Does what loss.backward() and average_gradients() do, but reduces the gradients that are ready while the others
  /// are computed. To accumulate over several batches, call loss.backward() for all but the last.
  void backward(torch::nn::Module& module, const at::Tensor& loss);

  /// Sets each parameter's gradient to its mean over the workers. Call it between backward() and step(). A worker that
  /// has none counts as zero, and a gradient that no worker has stays undefined.
  void average_gradients(torch::nn::Module& module);

  /// One worker on each node calls `prepare`, and all wait until those have finished.
  template <typename Prepare>
  void once_per_node(Prepare&& prepare) {
    if (local_rank() == 0) std::forward<Prepare>(prepare)();
    barrier();
  }

 private:
  friend class runtime::World;
  explicit Worker(runtime::Group& group) : group_(&group) {}

  void all_reduce(void* values, std::size_t count, detail::Number number, Reduce reduce);
  void broadcast(void* bytes, std::size_t size, int from);
  std::vector<std::byte> all_gather(const void* items, std::size_t count, std::size_t item_size);

  runtime::Group* group_;
};

}  // namespace shipscan
