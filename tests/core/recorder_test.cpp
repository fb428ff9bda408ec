// The Recorder, driven as a reader for any language would drive it.
#include "core/recorder.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/reports.hpp"

namespace shipscan::test {
namespace {

class Recording {
 public:
  explicit Recording(Options options = {}) : options_(std::move(options)) {}

  // Names that start with an underscore are a library's.
  template <typename Inside>
  void member(const std::string& name, Inside inside) {
    const core::Type& owner = name.starts_with('_') ? library_ : owners_[name];
    recorder.enter(edges_.try_emplace(name, core::Edge{name, &owner}).first->second, type_);
    inside();
    recorder.leave();
  }
  void bytes(const std::string& name, std::uint64_t size) {
    member(name, [&] { recorder.add_bytes(size); });
  }
  void problem(const std::string& name, Code code) {
    member(name, [&] { recorder.report({code}); });
  }
  template <typename Inside>
  void elements(std::uint64_t count, Inside inside) {
    for (std::uint64_t i = 0; i < count; ++i) {
      recorder.enter_element(any_, type_, {i});
      inside(i);
      recorder.leave();
    }
  }
  Report finish() { return checked(recorder.finish()); }

 private:
  Options options_;
  core::Type type_{"Thing"};
  core::Type library_{"Client", "/site-packages/client.py", true};
  core::Edge any_{"[*]"};
  std::map<std::string, core::Type> owners_;
  std::map<std::string, core::Edge> edges_;

 public:
  core::Recorder recorder{options_, "test", "root", type_};
};

void record_client(Recording& r) {
  r.member("s3", [&] {
    r.problem("_lock", Code::lock);
    r.member("_pool", [&] { r.elements(3, [&](auto) { r.problem("_context", Code::tls_context); }); });
  });
}

TEST(Recorder, ALibraryObjectIsOneFindingWithTheFirstCodeInTheTable) {
  Recording r;
  record_client(r);
  const Report report = r.finish();
  EXPECT_EQ(summary(report), "tls-context root.s3");
  EXPECT_EQ(report.findings().at(0).notes, (std::vector<std::string>{"holds Thing in _pool[*]._context (tls-context)",
                                                                     "holds Thing in _lock (lock)"}));
}

TEST(Recorder, LibraryObjectsAreCountedAndNotTheirCauses) {
  Recording r;
  r.elements(4, [&](auto) { record_client(r); });
  EXPECT_EQ(summary(r.finish()), "tls-context root[*].s3 x4");
}

TEST(Recorder, TheUsersObjectInsideALibrarysKeepsItsNames) {
  Recording r;
  r.member("pool", [&] { r.member("_callback", [&] { r.problem("log", Code::file_handle); }); });
  EXPECT_EQ(summary(r.finish()), "file-handle root.pool.log");
}

TEST(Recorder, WhatCountsAsALibraryCanBeOverridden) {
  Recording r({.library_folders = {"/site"}, .user_folders = {"/site-packages"}});
  record_client(r);
  EXPECT_EQ(summary(r.finish()), "lock root.s3._lock; tls-context root.s3._pool[*]._context x3");
}

TEST(Recorder, LargestStopsAtLibraryObjectsAndTheTreeGoesOn) {
  Recording r;
  r.member("frame", [&] { r.bytes("_blocks", 5000); });
  r.member("own", [&] { r.bytes("table", 3000); });
  const Report report = r.finish();
  EXPECT_EQ(report.largest().at(0).path, "root.frame");
  EXPECT_EQ(report.largest().at(1).path, "root.own.table");
  EXPECT_EQ(node_at(report, "root.frame._blocks").bytes, 5000U);
  EXPECT_EQ(report.largest(1).size(), 1U);
}

TEST(Recorder, NestedOutliersHaveExactPaths) {
  Recording r;
  r.elements(50, [&](auto i) {
    r.member("rows", [&] { r.elements(50, [&](auto j) { r.bytes("text", i == 7 && j == 9 ? 9'000'000 : 10); }); });
  });
  const Report report = r.finish();
  EXPECT_EQ(report.largest(1).at(0).path, "root[7].rows[9].text");
  EXPECT_EQ(node_at(report, "root[7].rows[*]").bytes, 490U);
  EXPECT_EQ(node_at(report, "root[*].rows[*].text").count, 49U * 50);
}

TEST(Recorder, AnOnlyElementIsListedByItsParts) {
  Recording r;
  r.elements(1, [&](auto) { r.elements(1, [&](auto) { r.bytes("state", 90'000); }); });
  EXPECT_EQ(r.finish().largest(1).at(0).path, "root[0][0].state");
}

TEST(Recorder, RowsBelowAnOutlierHaveTheTypesMetInIt) {
  const core::Type small{"Small"};
  const core::Type big{"Big"};
  Recording r;
  r.elements(3, [&](auto i) {
    r.elements(50, [&](auto) {
      r.recorder.set_type(i == 1 ? big : small);
      r.recorder.add_bytes(i == 1 ? 1000 : 1);
    });
  });
  EXPECT_EQ(node_at(r.finish(), "root[1][*]").type, "Big");
}

TEST(Recorder, EachCodeHasRoomForAHundredFindingsAndCountsTheRest) {
  Recording r;
  for (int i = 0; i < 300; ++i) r.problem("view" + std::to_string(i), Code::oversized_view);
  for (int i = 0; i < 250; ++i) r.problem("lock" + std::to_string(i), Code::lock);
  r.problem("link", Code::socket);
  const Report report = r.finish();
  EXPECT_EQ(report.findings().size(), 203U);
  const std::string all = summary(report);
  EXPECT_NE(all.find("root.lock99; socket root.link; lock root.* x150; oversized-view root.view0;"), std::string::npos);
  EXPECT_TRUE(all.ends_with("root.view99; oversized-view root.* x200")) << all;
  EXPECT_TRUE(report.to_text().starts_with("not shippable with test: 251 errors, 300 warnings, 350 of them left out"));
}

TEST(Recorder, ALibraryObjectThatIsLeftOutCountsOnce) {
  Recording r;
  for (int i = 0; i < 105; ++i) {
    r.member("client" + std::to_string(i), [&] {
      r.problem("_read", Code::lock);
      r.problem("_write", Code::lock);
    });
  }
  EXPECT_TRUE(summary(r.finish()).ends_with("lock root.client99; lock root.* x5"));
}

TEST(Recorder, ManyEqualElementsAreNoOutliers) {
  Recording r;
  r.elements(1000, [&](auto i) { r.recorder.add_bytes(i < 12 ? 100'000 : 1); });
  EXPECT_EQ(r.finish().tree().children.size(), 1U);
}

TEST(Recorder, RandomWalksAddUp) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 200; ++round) {
    Recording r({.warn_bytes = 500'000});
    std::uint64_t total = 0;
    const auto walk = [&](const auto& self, int depth) -> void {
      const std::uint64_t size = random() % 40 == 0 ? random() % 2'000'000 : random() % 50;
      total += size;
      r.recorder.add_bytes(size);
      for (auto parts = depth > 0 ? random() % 3 : 0; parts > 0; --parts) {
        r.member(std::string(1, "abc_"[random() % 4]), [&] {
          if (random() % 2 == 0) return self(self, depth - 1);
          r.elements(random() % 9, [&](auto) { self(self, depth - 2); });
        });
      }
    };
    walk(walk, 8);
    ASSERT_EQ(r.finish().total_bytes(), total) << "round " << round;
  }
}

TEST(Recorder, NestingAMillionDeepStaysSmall) {
  Recording r;
  const core::Type list{"list"};
  const core::Edge any{"[*]"};
  for (int i = 0; i < 1'000'000; ++i) {
    r.recorder.enter_element(any, list, {0});
    r.recorder.add_bytes(2);
  }
  r.recorder.report({Code::too_deep});
  for (int i = 0; i < 1'000'000; ++i) r.recorder.leave();
  const Report report = r.finish();
  EXPECT_EQ(report.total_bytes(), 2'000'000U);
  EXPECT_LT(report.to_json().size(), 3000U);
}

TEST(Options, TheBudgetIsAnErrorThatNamesTheLargestPart) {
  for (const std::uint64_t size : {1000, 1001}) {
    Recording r({.name = "job", .max_bytes = 1000});
    r.bytes("table", size);
    const Report report = r.finish();
    EXPECT_EQ(summary(report), size > 1000 ? "payload-too-large job" : "");
    EXPECT_EQ(report.ok(), size <= 1000);
    if (!report.ok()) {
      EXPECT_TRUE(report.findings()[0].help.starts_with("start with job.table (1.0 kB)"));
    }
  }
}

TEST(Options, ManyHeavySiblingsAreOneWarning) {
  Recording r({.warn_bytes = 100});
  r.member("model", [&] {
    for (const char* layer : {"a", "b", "c", "d", "e", "f"}) r.bytes(layer, 200);
  });
  r.bytes("table", 300);
  EXPECT_EQ(summary(r.finish()), "large-capture root.model; large-capture root.table");
}

TEST(Options, SilencedFindingsAreListedApart) {
  Recording r({.silence_codes = {"lock"}, .silence_paths = {"shards[1]", "root.*.trace"}});
  r.problem("guard", Code::lock);
  r.member("shards", [&] { r.elements(3, [&](auto) { r.problem("file", Code::file_handle); }); });
  r.member("solver", [&] { r.problem("trace", Code::file_handle); });
  r.problem("shards_extra", Code::socket);
  const Report report = r.finish();
  EXPECT_EQ(summary(report), "file-handle root.shards[*].file x2; socket root.shards_extra");
  EXPECT_EQ(report.silenced().size(), 3U);
}

TEST(Options, SilencingEveryErrorMakesTheReportOk) {
  Recording r({.silence_paths = {"[*].file"}});
  r.elements(3, [&](auto) { r.problem("file", Code::file_handle); });
  EXPECT_TRUE(r.finish().ok());
}

TEST(Options, AnUnknownCodeOrAMalformedPathIsRejected) {
  EXPECT_THROW(Recording({.silence_codes = {"large_capture"}}), std::invalid_argument);
  for (const char* path : {"", "a..b", "a[1", "a.", "a]", "a[]"}) {
    EXPECT_THROW(Recording({.silence_paths = {path}}), std::invalid_argument) << path;
  }
}

}  // namespace
}  // namespace shipscan::test
