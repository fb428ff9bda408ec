#include "native/pack/pack.hpp"

#include <algorithm>
#include <utility>

#include "native/pack/checked_payload.hpp"
#include "native/pack/reader.hpp"
#include "native/pack/unpacked_graph.hpp"
#include "native/pack/writer.hpp"

namespace shipscan {
namespace {

// Silence does not make a value shippable.
Report with_errors_restored(const Report& report) {
  std::vector<Finding> findings;
  std::vector<Finding> silenced;
  for (Finding finding : report.silenced()) {
    const bool error = finding.severity == Severity::error;
    if (error)
      finding.notes.emplace_back("this is silenced, but pack() cannot write it: see shipscan::declare_rebuilt");
    (error ? findings : silenced).push_back(std::move(finding));
  }
  findings.insert(findings.end(), report.findings().begin(), report.findings().end());
  return {report.serializer(), report.tree(), std::move(findings), std::move(silenced)};
}

}  // namespace

void native::pack(Inspected& inspected, std::vector<std::byte>& bytes) {
  if (!inspected.report.ok()) throw NotShippable(inspected.report);
  if (!inspected.packable) throw NotShippable(with_errors_restored(inspected.report));
  const Claims& shipped = inspected.manifest.claims;
  const abi::Address data = abi::address_of(bytes.data());
  if (!shipped.touches({abi::address_of(&bytes), abi::address_of(&bytes + 1)}) &&
      !shipped.touches({data, data + bytes.capacity()})) {
    return Writer(inspected, bytes).write_all();
  }
  std::vector<std::byte> apart;  // The task has captured the very buffer.
  Writer(inspected, apart).write_all();
  bytes = std::move(apart);
}

native::Delivery native::unpack(std::span<const std::byte> bytes, const detail::RootType& root,
                                std::optional<int> gpu) {
  const auto graph = std::make_shared<UnpackedGraph>();
  graph->planner = Planner::current();
  const Plan& plan = graph->planner->for_anchor(abi::address_of(root.type));
  Reader(check_payload(bytes, *graph->planner, plan), *graph, gpu).read_all(plan, root);
  return {{graph, abi::storage_at(graph->root)}, graph->lends};
}

[[gnu::noinline]] void detail::pack(const volatile void* object, Anchor type, const Options& options,
                                    std::vector<std::byte>& bytes) {
  native::Inspected inspected = native::inspect_object(object, type, options, {}, native::Pace::sweeping,
                                                       abi::address_of(__builtin_frame_address(0)));
  native::pack(inspected, bytes);
}

std::shared_ptr<void> detail::unpack(std::span<const std::byte> bytes, const RootType& root) {
  return native::unpack(bytes, root, std::nullopt).root;
}

}  // namespace shipscan
