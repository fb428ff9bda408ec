// nvcc's `__device__` and `__host__ __device__` lambdas. It allows none in a private function, which a TEST's body is.
#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "cuda/gpu.hpp"
#include "support/reports.hpp"
#include "support/resources.hpp"
#include "support/shipping.hpp"

// A function that encloses such a lambda cannot deduce its return type either, so each hands its lambda to `use`.
namespace shipscan::test {

struct Weights {
  float scale;
  const char* label;
};

constexpr int kSolverLine = __LINE__ + 6;
struct Solver {
  int steps = 5;
  std::FILE* log = nullptr;

  template <typename Use>
  void on_both(cudaStream_t stream, float* out, Use use) {
    use([this, stream, out] __host__ __device__(int i) { return stream == nullptr && out == nullptr ? steps + i : 0; });
  }

  template <typename Use>
  void on_device(int offset, cudaStream_t stream, Use use) const {
    use([offset, stream, this] __device__(int i) { return stream == nullptr ? steps + offset + i : 0; });
  }

  template <typename Use>
  void on_device(Use use) {
    use([this] __device__(int i) { return steps + i; });
  }

  template <typename Use>
  void with_others(Solver* const others, Use use) {
    use([others] __device__(int i) { return others[i].steps; });
  }
};

namespace {

template <typename Use>
void with_plain_captures(Use use) {
  const int table[3] = {10, 20, 30};
  const Weights weights{2, "abc"};
  const char* digits = "0123";
  const char* letters = "wxyz";
  use([=] __host__ __device__(int i) {
#ifdef __CUDA_ARCH__
    const int letter = 0;  // The texts are in the host's memory.
#else
    const int letter = 1;
#endif
    return static_cast<int>(weights.scale) * table[i] + (letter != 0 ? letters[i] - digits[i] + weights.label[i] : 0);
  });
}

template <typename Use>
void with_plain_captures_on_device(Use use) {
  const int table[3] = {10, 20, 30};
  float scale = 2;
  use([=] __device__(int i) -> int { return static_cast<int>(scale) * table[i]; });
}

template <typename Use>
void with_no_captures(Use use) {
  use([] __host__ __device__(int i) { return i * i; });
}

template <typename Use>
void with_descending_order(Use use) {
  use([] __host__ __device__(int a, int b) { return a > b; });
}

template <typename Use>
void with_counter(const char* text, Use use) {
  int calls = 0;
  use([calls, text] __host__ __device__(int skip) mutable { return ++calls * 1000 + *(text += skip); });
}

template <typename Use>
void with_nested(cudaStream_t stream, Use use) {
  int base = 40;
  const auto inner = [base, stream] __host__ __device__(int i) { return stream == nullptr ? base + i : 0; };
  use([inner] __host__ __device__(int i) { return inner(i) + 1; });
}

template <typename Use>
void with_texts(const char* first, const char* second, Use use) {
  use([=] __host__ __device__(int) { return (second != nullptr ? 2 : 0) + (first != nullptr ? 1 : 0); });
}

template <typename Lambda>
__global__ void apply(Lambda lambda, int* result) {
  *result = lambda(2);
}

template <typename Lambda>
std::string on_gpu(const Lambda& lambda) {
  int* result = nullptr;
  if (cudaMallocManaged(&result, sizeof(int)) != cudaSuccess) return "no memory";
  apply<<<1, 1>>>(lambda, result);
  const cudaError_t launched = cudaGetLastError();
  const cudaError_t status = launched != cudaSuccess ? launched : cudaDeviceSynchronize();
  const std::string answer = status == cudaSuccess ? text(*result) : cudaGetErrorString(status);
  cudaFree(result);
  return answer;
}

// The receiver has never made the lambda itself. It copies, calls and destroys it.
template <typename Lambda>
std::string call_elsewhere(const Lambda& lambda) {
  EXPECT_EQ(findings(lambda), "");
  return receive_elsewhere(
      [](std::span<const std::byte> payload) {
        const auto unpacked = unpack<Lambda>(payload);
        Lambda copy = *unpacked;
        return text(copy(2));
      },
      packed(lambda));
}

template <typename Lambda>
std::string launch_elsewhere(const Lambda& lambda) {
  return receive_elsewhere([](std::span<const std::byte> payload) { return on_gpu(*unpack<Lambda>(payload)); },
                           packed(lambda));
}

// What the function object expects of the lambda that it is given.
struct Finds {
  std::string expected;
  void operator()(const auto& lambda) const { EXPECT_EQ(findings(lambda), expected); }
};

struct Returns {
  int expected;
  void operator()(const auto& lambda) const { EXPECT_EQ(call_elsewhere(lambda), text(expected)); }
};

struct ReturnsOnGpu {
  int expected;
  void operator()(const auto& lambda) const { EXPECT_EQ(launch_elsewhere(lambda), text(expected)); }
};

struct Scans {
  Report* report;
  void operator()(const auto& lambda) const { *report = scan(lambda); }
};

cudaStream_t some_stream() { return pointer_at<CUstream_st>(0x1000); }

TEST(HostDeviceLambda, EachCaptureIsReportedOnceByItsNameAndLine) {
  Solver solver{.log = open_file()};
  std::vector<float> out(4);
  Report report = scan(0);
  solver.on_both(some_stream(), out.data(), Scans{&report});
  ASSERT_EQ(summary(report), "file-handle task.this.log; device-handle task.stream; raw-pointer task.out");
  const Location location = report.findings()[1].location.value_or(Location{});
  EXPECT_TRUE(location.file.ends_with("extended_lambdas_test.cu")) << location.file;
  EXPECT_EQ(location.line, kSolverLine + 1);
  EXPECT_EQ(node_at(report, "task").type, "lambda at extended_lambdas_test.cu:" + text(kSolverLine + 1));
}

TEST(HostDeviceLambda, ArrivesInAProcessThatNeverMadeIt) {
  Solver().on_both(nullptr, nullptr, Returns{7});
  with_plain_captures(Returns{60 + 'y' - '2' + 'c'});
  with_no_captures(Returns{4});
  with_nested(nullptr, Returns{43});
}

struct ArrivesInHolders {
  template <typename Lambda>
  void operator()(const Lambda& lambda) const {
    const std::function<int(int)> erased = lambda;
    const std::vector<Lambda> many(3, lambda);
    Lambda moved_from = lambda;
    const Lambda moved = std::move(moved_from);
    const auto task = [erased, many, &moved, &moved_from] { return text(erased(0), many[2](1), moved(2)); };
    EXPECT_EQ(findings(task), "");
    EXPECT_EQ(run_elsewhere(task), text(lambda(0), lambda(1), lambda(2)));
  }
};

TEST(HostDeviceLambda, ArrivesInsideOtherValues) { with_plain_captures(ArrivesInHolders{}); }

struct OrdersASet {
  template <typename Less>
  void operator()(const Less& less) const {
    std::set<int, Less> numbers({1, 3}, less);
    EXPECT_EQ(run_elsewhere([&numbers] { return text(*numbers.insert(5).first == *numbers.begin()); }), "1");
  }
};

TEST(HostDeviceLambda, ArrivesAsAComparator) { with_descending_order(OrdersASet{}); }

struct HasTheSameKernelCopy {
  template <typename Lambda>
  void operator()(const Lambda& lambda) const {
    // A kernel gets the wrapper's first bytes, where the captures are.
    const auto shown = [](const Lambda& wrapper) {
      const auto* texts = reinterpret_cast<const char* const*>(&wrapper);
      return text(texts[0], texts[1]);
    };
    EXPECT_EQ(run_elsewhere([&lambda, shown] { return shown(lambda); }), shown(lambda));
  }
};

TEST(HostDeviceLambda, TheKernelsCopyOfEachPointerArrives) { with_texts("one", "two", HasTheSameKernelCopy{}); }

struct KeepsItsState {
  void operator()(auto lambda) const {
    lambda(0);
    EXPECT_EQ(call_elsewhere(lambda), text(2000 + 'c'));
    lambda(1);
    const Report report = scan(lambda);
    ASSERT_EQ(summary(report), "reducer-raised task");
    EXPECT_NE(report.findings()[0].message.find("was changed on the host"), std::string::npos);
  }
};

TEST(HostDeviceLambda, AMutableOneKeepsItsStateUnlessItsPointersNowDifferFromTheKernels) {
  with_counter("abcd", KeepsItsState{});
}

TEST(HostDeviceLambda, ACapturedLambdasHandleIsOneFindingForBothCopies) {
  with_nested(some_stream(), Finds{"device-handle task.inner.stream x2"});
}

TEST(DeviceLambda, CapturesAreKnownByPositionAndTypeAndThisByName) {
  const Solver solver{.log = open_file()};
  Report report = scan(0);
  solver.on_device(1, some_stream(), Scans{&report});
  ASSERT_EQ(summary(report), "device-handle task.capture2; file-handle task.this.log");
  EXPECT_EQ(report.findings()[0].type, "CUstream_st*");
  EXPECT_EQ(report.findings()[0].location.value_or(Location{}).line, kSolverLine + 5);
  EXPECT_TRUE(node_at(report, "task").type.starts_with("__device__ lambda in shipscan::test::Solver::on_device"))
      << node_at(report, "task").type;
}

TEST(DeviceLambda, ThisIsKnownInEachOverload) {
  Report report = scan(0);
  Solver{.log = open_file()}.on_device(Scans{&report});
  EXPECT_EQ(summary(report), "file-handle task.this.log");
}

struct LeavesItsStreamBehind {
  template <typename Lambda>
  void operator()(const Lambda& lambda) const {
    EXPECT_EQ(findings(lambda), "device-handle task.capture2");
    declare_rebuilt<Lambda>("f2", [] { return cudaStream_t{}; });
    EXPECT_EQ(findings(lambda), "");
  }
};

TEST(DeviceLambda, ADeclarationNamesACaptureAsNvccDoes) {
  Solver().on_device(1, some_stream(), LeavesItsStreamBehind{});
}

TEST(DeviceLambda, APointerToOtherObjectsOfTheClassIsNotTakenForThis) {
  std::vector<Solver> others(3);
  Solver().with_others(others.data(), Finds{"raw-pointer task.capture1"});
}

struct HasTheSameCaptures {
  template <typename Lambda>
  void operator()(const Lambda& lambda) const {
    const auto bytes = [](const Lambda& wrapper) {
      return std::string(reinterpret_cast<const char*>(&wrapper), sizeof(wrapper));
    };
    EXPECT_EQ(findings(lambda), "");
    EXPECT_EQ(run_elsewhere([&lambda, bytes] { return bytes(lambda); }), bytes(lambda));
  }
};

TEST(DeviceLambda, PlainCapturesArrive) {
  with_plain_captures_on_device(HasTheSameCaptures{});
  Solver().on_device(1, nullptr, Finds{""});
}

TEST_F(Gpu, AnotherProcessLaunchesAKernelWithAnUnpackedLambda) {
  with_plain_captures_on_device(ReturnsOnGpu{60});
  with_plain_captures(ReturnsOnGpu{60});
  with_no_captures(ReturnsOnGpu{4});
  with_nested(nullptr, ReturnsOnGpu{43});
  with_texts("one", nullptr, ReturnsOnGpu{1});
  with_texts(nullptr, "two", ReturnsOnGpu{2});
}

TEST_F(Gpu, ACapturedDevicePointerIsAHandleAtTheCapture) {
  void* memory = nullptr;
  ASSERT_EQ(cudaMalloc(&memory, 64), cudaSuccess);
  Solver().on_both(nullptr, static_cast<float*>(memory), Finds{"device-handle task.out"});
  Solver().with_others(static_cast<Solver*>(memory), Finds{"device-handle task.capture1"});
  cudaFree(memory);
}

}  // namespace
}  // namespace shipscan::test
