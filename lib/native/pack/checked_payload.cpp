#include "native/pack/checked_payload.hpp"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

#include "native/abi/checksum.hpp"

namespace shipscan::native {
namespace {

format::Header checked_header(std::span<const std::byte> payload) {
  format::Header header;
  if (payload.empty()) reject_payload("the payload is empty");
  std::memcpy(static_cast<void*>(&header), payload.data(), std::min(payload.size(), sizeof header));
  if (header.magic != format::kMagic) reject_payload("these bytes do not come from pack(), or their start is damaged");
  const std::string size = std::to_string(payload.size());
  if (payload.size() < sizeof header)
    reject_payload("the payload is truncated: " + size + " bytes is less than a header");
  if (header.size != payload.size()) {
    reject_payload(
        std::string("the payload is ") + (header.size > payload.size() ? "truncated" : "followed by other bytes") +
        ", or its header is damaged: it has " + size + " bytes, and should have " + std::to_string(header.size));
  }
  const std::span<const std::byte> body = payload.subspan(sizeof header);
  const std::uint64_t stated = std::exchange(header.checksum, abi::checksum_of(body.data(), body.size()));
  if (abi::checksum_of(&header, sizeof header) != stated)
    reject_payload("the payload is damaged: its checksum is wrong");
  return header;
}

dwarf::Module& library_named(const dwarf::Program& program, std::string_view name, std::uint64_t fingerprint) {
  bool loaded = false;
  for (dwarf::Module* module : program.modules(program.executable())) {
    if (module->is_executable() || module->short_name() != name) continue;
    if (Planner::fingerprint(*module) == fingerprint) return *module;
    loaded = true;
  }
  reject_payload(loaded ? "the payload was packed with another build of " + std::string(name)
                        : "the payload needs " + std::string(name) + ", which is not loaded; load it before unpacking");
}

void check_described(const Plan& plan) {
  const auto* refused = plan.as<shape::Refused>();
  if (refused == nullptr) return;
  const core::Problem& problem = refused->problem;
  reject_payload("this process cannot read the payload's types: " +
                 (problem.message.empty() ? std::string(info(problem.code).message) : problem.message));
}

}  // namespace

dwarf::Module& CheckedPayload::module(std::uint64_t word) const {
  const std::uint64_t number = (word & (format::kImage - 1)) >> format::kLowBits;
  if (number >= modules.size()) reject_contents();
  return *modules[number];
}

const Plan& CheckedPayload::type(Planner& planner, std::uint64_t word) const {
  const Plan& plan = planner.for_origin({&module(word), word & format::kLow});
  check_described(plan);
  return plan;
}

CheckedPayload check_payload(std::span<const std::byte> payload, Planner& planner, const Plan& root) {
  const format::Header header = checked_header(payload);
  dwarf::Module& executable = planner.program().executable();
  if (header.version != format::kVersion || header.executable != Planner::fingerprint(executable)) {
    reject_payload(
        "the payload was packed by another program, or another build of this one; both sides must run the "
        "same executable");
  }

  CheckedPayload checked{header, Source(payload.subspan(sizeof header)), {&executable}, {}};
  for (std::uint16_t i = 0; i < header.needs; ++i) {
    const auto fingerprint = checked.rest.get<std::uint64_t>();
    const std::string_view name = checked.rest.text(checked.rest.get<std::uint32_t>());
    if (fingerprint != format::kDeclaration) {
      checked.modules.push_back(&library_named(planner.program(), name, fingerprint));
    } else if (planner.declarations().made.contains(std::string(name))) {
      checked.declarations.insert(name);
    } else {
      reject_payload("the sender had " + std::string(name) + "; make the same declaration here before unpacking");
    }
  }

  check_described(root);
  const Plan& packed = checked.type(planner, header.root_type);
  // Each library has its own description of a type, and only their names can be compared.
  const bool same = packed.origin.module == root.origin.module
                        ? packed.origin.entry == root.origin.entry
                        : packed.identity == root.identity && packed.size == root.size;
  if (!same) {
    reject_payload("the payload holds " + packed.type.name +
                   (packed.type.name == root.type.name ? ", but another one" : ", not " + root.type.name));
  }
  return checked;
}

}  // namespace shipscan::native
