// Linked once with LLVM's runtime and once with GCC's. The suite `OpenMp` holds for both.
#include <gtest/gtest.h>

#include <memory>
#include <vector>

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wattributes"  // The linter is Clang, and reads GCC's header.
#include OPENMP_HEADER
#pragma GCC diagnostic pop

#include "support/reports.hpp"
#include "support/shipping.hpp"

namespace shipscan::test {
namespace {

struct Histogram {
  Histogram() {
    omp_init_lock(&lock);
    omp_init_nest_lock(&nested);
  }

  omp_lock_t lock{};
  omp_nest_lock_t nested{};
  int bins = 12;
};

// It is the first test, so that its lock is the runtime's first, whose bytes are all 0.
TEST(LlvmOpenMp, AFreeLockIsAHandle) {
  const Histogram histogram;
  EXPECT_EQ(findings(histogram), "lock Histogram.lock; lock Histogram.nested");
}

TEST(Libgomp, AFreeLockArrives) {
  Histogram histogram;
  omp_set_lock(&histogram.lock);
  omp_set_nest_lock(&histogram.nested);
  omp_unset_lock(&histogram.lock);
  omp_unset_nest_lock(&histogram.nested);
  const auto shared = std::make_shared<omp_lock_t>();
  omp_init_lock(shared.get());
  const auto task = [&histogram, shared] {
    return text(omp_test_lock(&histogram.lock), omp_test_nest_lock(&histogram.nested), omp_test_lock(shared.get()));
  };
  EXPECT_EQ(run_elsewhere(task), "1 1 1");
}

TEST(OpenMp, AHeldLockIsOneFindingHoweverItIsKept) {
  Histogram histogram;
  omp_set_lock(&histogram.lock);
  omp_set_nest_lock(&histogram.nested);
  EXPECT_EQ(findings(histogram), "lock Histogram.lock; lock Histogram.nested");

  const auto shared = std::make_shared<omp_lock_t>();
  std::vector<omp_lock_t> buckets(2);
  for (omp_lock_t* lock : {shared.get(), &buckets.front(), &buckets.back()}) {
    omp_init_lock(lock);
    omp_set_lock(lock);
  }
  EXPECT_EQ(findings([shared, &buckets] { return shared && buckets.empty(); }),
            "lock task.shared; lock task.buckets[*] x2");
}

struct Counter {
  std::unique_ptr<omp_lock_t> lock;
  int count = 3;
};

std::unique_ptr<omp_lock_t> new_lock() {
  auto lock = std::make_unique<omp_lock_t>();
  omp_init_lock(lock.get());
  return lock;
}

void rebuild_the_lock() { declare_rebuilt<Counter>("lock", new_lock); }

TEST(OpenMp, ALockCanBeMadeAnewOnTheReceiver) {
  const Counter counter{new_lock()};
  omp_set_lock(counter.lock.get());
  const auto task = [&counter] { return text(omp_test_lock(counter.lock.get()), counter.count); };
  EXPECT_EQ(findings(task), "lock task.counter.lock");
  rebuild_the_lock();
  EXPECT_EQ(run_elsewhere<rebuild_the_lock>(task), "1 3");
}

}  // namespace
}  // namespace shipscan::test
