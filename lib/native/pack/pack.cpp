#include "native/pack/pack.hpp"

#include <algorithm>
#include <utility>

#include "native/pack/admission.hpp"
#include "native/pack/cargo.hpp"
#include "native/pack/reader.hpp"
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

void native::pack(Survey& survey, std::vector<std::byte>& bytes) {
  if (!survey.report.ok()) throw NotShippable(survey.report);
  if (!survey.packable) throw NotShippable(with_errors_restored(survey.report));
  const Claims& shipped = survey.manifest.claims;
  const abi::Address data = abi::address_of(bytes.data());
  if (!shipped.touches({abi::address_of(&bytes), abi::address_of(&bytes + 1)}) &&
      !shipped.touches({data, data + bytes.capacity()})) {
    return Writer(survey, bytes).write_all();
  }
  std::vector<std::byte> apart;  // The task has captured the very buffer.
  Writer(survey, apart).write_all();
  bytes = std::move(apart);
}

native::Delivery native::unpack(std::span<const std::byte> bytes, const detail::RootType& root,
                                std::optional<int> gpu) {
  const auto cargo = std::make_shared<Cargo>();
  cargo->planner = Planner::current();
  const Plan& plan = cargo->planner->for_anchor(abi::address_of(root.type));
  Reader(admit(bytes, *cargo->planner, plan), *cargo, gpu).read_all(plan, root);
  return {{cargo, abi::storage_at(cargo->root)}, cargo->lends};
}

void detail::pack(const volatile void* object, Anchor type, const Options& options, std::vector<std::byte>& bytes) {
  native::Survey survey = native::survey(object, type, options);
  native::pack(survey, bytes);
}

std::shared_ptr<void> detail::unpack(std::span<const std::byte> bytes, const RootType& root) {
  return native::unpack(bytes, root, std::nullopt).root;
}

}  // namespace shipscan
