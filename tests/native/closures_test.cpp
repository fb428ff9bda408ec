#include <gtest/gtest.h>

#include <any>
#include <cerrno>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "support/reports.hpp"
#include "support/resources.hpp"

namespace shipscan::test {
namespace {

double halve(double x) { return x / 2; }

class Trainer {
 public:
  [[nodiscard]] auto by_pointer() const {
    return [this] { return rate_ + (log_.file != nullptr ? 1 : 0); };
  }
  [[nodiscard]] auto by_copy() const {
    return [*this] { return rate_; };
  }
  [[nodiscard]] auto only_the_rate() const {
    return [rate = rate_] { return rate; };
  }

 private:
  double rate_ = 0.1;
  Log log_;
};

TEST(Closures, CapturesByValueByReferenceAndByInitialiserAreNamed) {
  const Log copied;
  const Log borrowed;
  const auto task = [copied, &borrowed, made = Log()] { return copied.file == borrowed.file && made.file; };
  EXPECT_EQ(findings(task), "file-handle task.copied.file; file-handle task.borrowed.file; file-handle task.made.file");
}

TEST(Closures, ThisIsFollowedIntoPrivateMembers) {
  const Trainer trainer;
  EXPECT_EQ(findings(trainer.by_pointer()), "file-handle task.this.log_.file");
  EXPECT_EQ(findings(trainer.by_copy()), "file-handle task.this.log_.file");
  EXPECT_EQ(findings(trainer.only_the_rate()), "");
}

TEST(Closures, LambdasOfOneFunctionAndSignatureAreToldApart) {
  std::FILE* file = open_file();
  long number = 1;
  const auto bad = [file] { return file != nullptr; };
  const auto good = [number] { return number != 0; };
  EXPECT_EQ(findings(bad), "file-handle task.file");
  EXPECT_EQ(findings(good), "");
}

TEST(Closures, GenericAndNestedLambdasAreWalked) {
  const auto inner = [log = Log()](auto x) { return log.file ? x : x + 1; };
  EXPECT_EQ(findings([inner](auto x) { return inner(x); }), "file-handle task.inner.log.file");
}

TEST(Closures, ACapturedPackHasThePacksName) {
  const auto keep = [](auto... parts) { return [parts...] { return (parts.file && ...); }; };
  EXPECT_EQ(findings(keep(Log{nullptr}, Log())), "file-handle task.parts.file");
}

}  // namespace

// With linkage, since that is where Clang describes every element of the pack as the first.
template <typename... Arguments>
auto defer(Arguments... arguments) {
  return [arguments...] { return (static_cast<bool>(arguments) && ...); };
}

struct Schedule {
  std::function<double(int)> rate = [](int epoch) { return 0.1 / epoch; };
};

namespace {

TEST(Closures, NoElementOfAPackIsPassedUnseen) {
  const std::string found = findings(defer(1, open_file()));
  EXPECT_TRUE(found == "file-handle task.arguments" || found == "ambiguous-type task") << found;
}

TEST(Closures, OneInADefaultMemberInitialiserIsFound) { EXPECT_EQ(findings(Schedule()), ""); }

template <typename Derived>
struct Loop {
  [[nodiscard]] auto task() const {
    return [this] { return static_cast<const Derived*>(this)->log.file; };
  }
  int epochs = 1;

 private:
  Loop() = default;
  friend Derived;
};

TEST(Closures, ThisInACrtpBaseLeadsToTheDerivedClass) {
  struct Named {
    std::string name;
  };
  struct Job : Named, Loop<Job> {
    Job() {}  // NOLINT(modernize-use-equals-default): not an aggregate
    Log log;
  };
  const Job job;
  EXPECT_EQ(findings(job.task()), "file-handle task.this.log.file");
}

TEST(Closures, OneThatCapturesNothingCostsNothing) {
  EXPECT_EQ(payload([] { return 1; }), 0U);
  EXPECT_EQ(findings(halve), "");
}

TEST(Closures, FindingsPointAtTheLineOfTheCapture) {
  std::FILE* trace = open_file();
  const int line = __LINE__ + 1;
  const auto task = [trace] { return trace; };
  const Report report = scan(task);
  const Location location = report.findings().at(0).location.value_or(Location{});
  EXPECT_TRUE(location.file.ends_with("closures_test.cpp")) << location.file;
  EXPECT_EQ(location.line, line);
  EXPECT_EQ(location.source, "  const auto task = [trace] { return trace; };");
  EXPECT_EQ(report.findings()[0].type, "FILE*");
}

TEST(Closures, FindingsPointAtTheMemberAndNoteTheCapture) {
  const Report report = scan([log = Log()] { return log.file; }, {.source_lines = false});
  const Finding& finding = report.findings().at(0);
  const Location location = finding.location.value_or(Location{});
  EXPECT_TRUE(location.file.ends_with("resources.hpp")) << location.file;
  EXPECT_EQ(location.source, "");
  EXPECT_TRUE(finding.notes.at(0).starts_with("`log` is captured at "));
}

TEST(Erased, FunctionTargetsAreFoundInlineAndOnTheHeap) {
  struct Hooks {
    std::function<bool()> small;
    std::function<bool()> large;
    std::function<bool()> twin;
    std::function<double(double)> pointer;
    std::function<void()> empty;
  };
  Hooks hooks;
  hooks.small = [file = open_file()] { return file != nullptr; };
  hooks.large = [name = std::string("x"), log = Log()] { return log.file != nullptr && name.empty(); };
  hooks.twin = [number = 1L] { return number != 0; };  // The same machine code as `small`.
  hooks.pointer = halve;
  EXPECT_EQ(findings(hooks), "file-handle Hooks.small.file; file-handle Hooks.large.log.file");
}

TEST(Erased, BoundArgumentsAndReferenceWrappersAreSeenThrough) {
  const auto use = [](int, const Log&) {};
  const Log log;
  // NOLINTNEXTLINE(modernize-avoid-bind)
  EXPECT_EQ(findings(std::function<void()>(std::bind(use, 1, std::cref(log)))), "file-handle task[1].file");
}

TEST(Erased, AnyIsLookedInto) {
  EXPECT_EQ(findings(std::any()), "");
  EXPECT_EQ(findings(std::any(Log())), "file-handle object.file");
  EXPECT_EQ(payload(std::any(std::vector<char>(1000))), 8U + 8 + 1000);
}

TEST(Require, ThrowsTheWholeReportOrReturnsIt) {
  try {
    checked(shipscan::require(Log()));
    FAIL() << "nothing was thrown";
  } catch (const NotShippable& error) {
    EXPECT_EQ(summary(checked(error.report())), "file-handle Log.file");
    EXPECT_EQ(error.what(), error.report().to_text());
  }
  EXPECT_EQ(summary(checked(shipscan::require(std::vector<char>(200), {.warn_bytes = 100}))), "large-capture object");
}

TEST(Inspect, LeavesErrnoAlone) {
  auto* wild = unreadable<double>();
  errno = EDOM;
  Report report = shipscan::inspect(wild);  // unchecked until errno has been read
  EXPECT_EQ(errno, EDOM);
  EXPECT_FALSE(checked(std::move(report)).ok());
}

}  // namespace
}  // namespace shipscan::test
