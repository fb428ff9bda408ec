#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "native/fixtures/plugins.hpp"
#include "support/reports.hpp"
#include "support/resources.hpp"

namespace shipscan::test {
namespace {

template <typename Held>
struct Wrapping : Plugin {
  explicit Wrapping(Held value) : held(std::move(value)) {}
  Held held;
};

template <typename Held>
std::unique_ptr<Plugin> wrap(Held held) {
  return std::make_unique<Wrapping<Held>>(std::move(held));
}

// Where the linker has erased what tells two classes apart, a finding that says so is right too. A guess never is.
void expect_exact_or_ambiguous(const std::string& found, const std::string& exact) {
#ifdef SHIPSCAN_LINKER_ERASES
  if (found == "ambiguous-type object") return;
#endif
  EXPECT_EQ(found, exact);
}

TEST(DynamicTypes, AClassThatOverridesNothingIsFound) {
  struct Local : Plugin {
    Log log;
  };
  const std::unique_ptr<Plugin> plugin = std::make_unique<Local>();
  const Report report = scan(plugin);
  EXPECT_EQ(summary(report), "file-handle object.log.file");
  EXPECT_EQ(report.tree().type, "Local");
}

TEST(DynamicTypes, InstancesOfOneTemplateAreToldApart) {
  EXPECT_EQ(findings(wrap(open_file())), "file-handle object.held");
  EXPECT_EQ(findings(wrap(1UL)), "");
  EXPECT_EQ(findings(wrap(std::vector<Log>(1))), "file-handle object.held[0].file");
}

TEST(DynamicTypes, TemplatesOverLambdasAreNeverMixedUp) {
  const auto bad = wrap([file = open_file()] { return file != nullptr; });
  const auto good = wrap([number = 1L] { return number != 0; });
  expect_exact_or_ambiguous(findings(bad), "file-handle object.held.file");
  expect_exact_or_ambiguous(findings(good), "");
}

TEST(DynamicTypes, SameNamedClassesOfTwoFilesAreToldApartByTheirOwnFunctions) {
  EXPECT_EQ(findings(first::make_overriding()), "file-handle object.member");
  EXPECT_EQ(findings(second::make_overriding()), "");
  EXPECT_EQ(findings(first::share_overriding()), "file-handle object.member");
  EXPECT_EQ(findings(second::share_overriding()), "");
  EXPECT_EQ(findings(first::make_function()), "file-handle task.member");
  EXPECT_EQ(findings(second::make_function()), "");
}

TEST(DynamicTypes, SameNamedClassesWithNoFunctionsOfTheirOwnAreNeverMixedUp) {
  expect_exact_or_ambiguous(findings(first::make_silent()), "file-handle object.member");
  expect_exact_or_ambiguous(findings(second::make_silent()), "");
}

TEST(SharedLibraries, TypesDefinedThereAreWalked) {
  EXPECT_EQ(findings(described::make_plugin()), "file-handle object.log.file");
  EXPECT_EQ(findings(described::make_function()), "file-handle task.log.file");
  EXPECT_EQ(findings(described::state()), "raw-pointer object; file-handle object.log.file");
}

TEST(SharedLibraries, OneWithoutDebugInfoIsNamedAndNeverPassed) {
  const Report report = scan(bare::make_plugin());
  EXPECT_EQ(summary(report), "no-debug-info object");
  EXPECT_NE(report.findings().at(0).message.find("libbare_library.so"), std::string::npos);
  EXPECT_EQ(findings(bare::make_function()), "no-debug-info task");
  EXPECT_EQ(findings(bare::state()), "opaque-pointer object");
}

TEST(SharedLibraries, AKnownClassMadeByOneWithoutDebugInfoIsWalked) {
  EXPECT_EQ(findings(bare::make_log()), "file-handle object.file");
}

}  // namespace
}  // namespace shipscan::test
