#include "native/inspect.hpp"

#include <shipscan/shipscan.hpp>

#include <cerrno>
#include <optional>
#include <string>
#include <utility>

#include "core/recorder.hpp"
#include "host/stack.hpp"
#include "native/dwarf/type_text.hpp"
#include "native/plan/planner.hpp"

namespace shipscan::native {
namespace {

constexpr std::string_view kLargeCaptureHelp =
    "capture only the part that the task needs (a reference ships its target too), or load it on the worker";

class ErrnoGuard {
 public:
  ErrnoGuard() = default;
  ErrnoGuard(const ErrnoGuard&) = delete;
  ErrnoGuard& operator=(const ErrnoGuard&) = delete;
  ~ErrnoGuard() { errno = saved_; }

 private:
  int saved_ = errno;
};

// A descriptor or an address in an integer can be written as it is, and a receiver's lack of a device does not hinder
// the writing.
bool is_packable(const core::Recorder& recorder, const Walker& walker) {
  std::uint64_t errors = 0;
  for (const auto& [code, count] : recorder.reported()) {
    if (info(code).severity == Severity::error && code != Code::device_mismatch) errors += count;
  }
  return errors == walker.errors_in_numbers();
}

}  // namespace

// The variable's name is not known, so a user's class lends its own.
std::string root_name(const Plan& root) {
  if (root.identity == "lambda" || root.identity.starts_with("std::function<")) return "task";
  if (root.identity.starts_with("__nv_dl_wrapper_t<") || root.identity.starts_with("__nv_hdl_wrapper_t<"))
    return "task";
  const std::string name = dwarf::without_arguments(root.type.name);
  if (!root.is_class || root.type.library || name.empty() || name.ends_with(')')) return "object";
  return std::string(dwarf::split_scopes(name).back());
}

Inspected inspect_object(const volatile void* object, detail::Anchor type, const Options& options,
                         const Receiver& receiver, Pace pace, abi::Address frame) {
  const ErrnoGuard errno_guard;
  std::shared_ptr<Planner> planner = Planner::current();
  const Plan& root = planner->for_anchor(abi::address_of(type));
  return inspect_object(std::move(planner), root, abi::address_of(object), options, receiver, pace, frame);
}

Inspected inspect_object(std::shared_ptr<Planner> planner, const Plan& root, abi::Address at, const Options& options,
                         const Receiver& receiver, Pace pace, abi::Address frame) {
  constexpr int kMostPasses = 4;
  auto inspection = std::make_unique<Inspection>();
  inspection->planner = std::move(planner);
  inspection->receiver = receiver;
  inspection->pace = pace;
  inspection->returned_frames = {host::stack_around(frame).begin, host::stack_around(frame).begin != 0 ? frame : 0};
  const auto& lost_declaration = inspection->planner->declarations().unreadable;

  std::optional<Inspected> result;
  for (int pass = 1;; ++pass) {
    if (pass > 1) {  // The last pass's own memory has been given back.
      inspection->memory = {};
      inspection->node_orders.clear();
    }
    core::Recorder recorder(options, "shipscan", root_name(root), root.type);
    const std::size_t known = inspection->unplaceable.size() + inspection->inside_constructed.size();
    Walker walker(*inspection, recorder);
    Manifest manifest = walker.walk(root, at);
    if (lost_declaration && root.as<shape::Refused>() == nullptr) recorder.report(*lost_declaration);

    const bool new_doubts = inspection->edge_pointers.finish_pass(inspection->ledger, manifest, inspection->memory);
    const bool settled = !new_doubts && inspection->unplaceable.size() + inspection->inside_constructed.size() == known;
    const auto review = inspection->ledger.finish_pass(manifest.claims, !result && pass >= kMostPasses - 1);
    bool again = review.improvable;
    for (const auto& [rule, adapter] : inspection->adapters) again = adapter->finish_pass(recorder) || again;
    const bool sound = review.sound && settled;
    if (sound) {
      const bool packable = is_packable(recorder, walker);
      Report report = recorder.finish(kLargeCaptureHelp);
      result = Inspected{nullptr, &root, at, std::move(report), std::move(manifest), packable};
    }
    if (result && (!sound || !again || pass >= kMostPasses)) break;
  }
  result->inspection = std::move(inspection);
  return *std::move(result);
}

}  // namespace shipscan::native

[[gnu::noinline]] shipscan::Report shipscan::detail::inspect(const volatile void* object, Anchor type,
                                                             const Options& options) {
  return native::inspect_object(object, type, options, {}, native::Pace::sweeping,
                                abi::address_of(__builtin_frame_address(0)))
      .report;
}
