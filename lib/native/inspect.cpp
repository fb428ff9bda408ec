#include <shipscan/shipscan.hpp>

#include <cerrno>
#include <optional>
#include <string>

#include "core/recorder.hpp"
#include "native/dwarf/type_text.hpp"
#include "native/plan/planner.hpp"
#include "native/walk/walker.hpp"

namespace shipscan {
namespace {

using native::Plan;

class ErrnoGuard {
 public:
  ErrnoGuard() = default;
  ErrnoGuard(const ErrnoGuard&) = delete;
  ErrnoGuard& operator=(const ErrnoGuard&) = delete;
  ~ErrnoGuard() { errno = saved_; }

 private:
  int saved_ = errno;
};

// The variable's name is not known, so a user's class lends its own.
std::string root_name(const Plan& root) {
  if (root.identity == "lambda" || root.identity.starts_with("std::function<")) return "task";
  const std::string name = dwarf::without_arguments(root.type.name);
  if (!root.is_class || root.type.library || name.empty() || name.ends_with(')')) return "object";
  return std::string(dwarf::split_scopes(name).back());
}

}  // namespace

Report detail::inspect(const volatile void* object, Anchor type, const Options& options) {
  constexpr int kMostPasses = 4;
  const ErrnoGuard errno_guard;
  native::Inspection inspection{native::Planner::current()};
  const Plan& root = inspection.planner->for_anchor(abi::address_of(type));
  const auto& lost_declaration = inspection.planner->declarations().unreadable;

  std::optional<Report> report;
  for (int pass = 1;; ++pass) {
    core::Recorder recorder(options, "shipscan", root_name(root), root.type);
    native::Walker walker(inspection, recorder);
    walker.walk(root, abi::address_of(object));
    if (lost_declaration && root.as<native::shape::Refused>() == nullptr) recorder.report(*lost_declaration);

    const auto review = inspection.ledger.finish_pass(walker.claims(), !report && pass == kMostPasses - 1);
    bool again = review.improvable;
    for (const auto& [rule, adapter] : inspection.adapters) again = adapter->finish_pass(recorder) || again;
    if (review.sound) {
      report = recorder.finish(
          "capture only the part that the task needs (a reference ships its target too), or load it on the worker");
    }
    if (report && (!review.sound || !again || pass >= kMostPasses)) return *std::move(report);
  }
}

}  // namespace shipscan
