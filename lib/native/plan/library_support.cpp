#include "native/plan/library_support.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "core/path.hpp"
#include "native/dwarf/layout.hpp"
#include "native/dwarf/type_names.hpp"
#include "native/dwarf/type_search.hpp"
#include "native/dwarf/type_text.hpp"
#include "native/plan/type_plans.hpp"

namespace shipscan::native {
namespace {

using dwarf::Die;

// How the names of the templates that <shipscan/libraries.hpp> covers start.
constexpr auto kCoveredTemplates = std::to_array<std::string_view>({
    "absl::flat_hash_",
    "absl::node_hash_",
    "absl::btree_",
    "absl::InlinedVector",
    "absl::FixedArray",
    "absl::Cord",
    "boost::container::",
    "boost::unordered::unordered_",
    "boost::circular_buffer",
    "Eigen::SparseMatrix",
    "Eigen::SparseVector",
    "cv::Mat",
    "arma::Mat",
    "arma::Col",
    "arma::Row",
    "arma::Cube",
    "arma::SpMat",
    "Kokkos::View",
});

constexpr std::string_view kIncludeHelp =
    "include <shipscan/libraries.hpp> after this library's header, and before the code that uses the type. If that is "
    "so, "
    "shipscan cannot rebuild this instance, as with pointers for keys, options, or an allocator or comparator with "
    "state: "
    "ship a copy of the data, or give the type a codec with shipscan::declare_codec";

constexpr std::string_view kBorrowedHelp =
    "this only points at its elements: ship what owns them beside it, or a copy that has its own";

std::string bare_name_of(const Die& type) { return std::string(type.name().substr(0, type.name().find('<'))); }

const detail::Support* support_for(Planner& planner, const Die& type, bool for_derived) {
  const auto& supports = planner.declarations().supports;
  const auto named = supports.find(bare_name_of(type));
  if (named == supports.end()) return nullptr;
  const std::string identity = dwarf::identity(type);
  const detail::Support* alike = nullptr;
  for (const auto& [anchor, support] : named->second) {
    if (support.for_derived != for_derived) continue;
    const Planner::AnchoredClass& own = planner.anchored_class(abi::address_of(anchor));
    if (own.type == type) return &support;
    const bool nearer = alike == nullptr || (own.type && &own.type.module() == &type.module());
    if (own.identity == identity && nearer) alike = &support;
  }
  return alike != nullptr && !dwarf::involves_local(type) ? alike : nullptr;  // Two such types can have one name.
}

}  // namespace

std::string name_in_spelling(std::string_view spelling) {
  constexpr std::string_view kBefore = "T = ";
  spelling.remove_prefix(std::min(spelling.find(kBefore) + kBefore.size(), spelling.size()));
  if (spelling.ends_with(']')) spelling.remove_suffix(1);
  const std::string_view last = dwarf::split_scopes(spelling).back();
  return std::string(last.substr(0, last.find('<')));
}

Plan coded_plan(Planner& planner, const detail::Codec& codec, std::string declaration, std::size_t base_offset) {
  return {.type = {},
          .shape = shape::Coded{&codec, planner.lazy(abi::address_of(codec.stand_in.type)), base_offset},
          .size = codec.value.size,
          .data_size = codec.value.size,
          .polymorphic = codec.polymorphic,
          .declaration = std::move(declaration)};
}

std::optional<Plan> inherited_codec_plan(Planner& planner, const Die& type) {
  const Declarations& declarations = planner.declarations();
  if (declarations.supports.empty() && declarations.base_codecs.empty()) return std::nullopt;
  if (const detail::Support* own = support_for(planner, type, false); own != nullptr && own->codec != nullptr) {
    return coded_plan(planner, *own->codec(), support_declaration(bare_name_of(type)));
  }
  if (!type.has(DW_AT_containing_type)) return std::nullopt;

  // A base is listed before its own bases, and the nearest one counts.
  std::vector<dwarf::Part> bases = dwarf::bases_of(type);
  bases.insert(bases.begin(), {type, 0});
  for (const auto& [base, offset] : bases) {
    const std::string identity = declarations.base_codecs.empty() ? "" : dwarf::identity(base);
    if (const auto declared = declarations.base_codecs.find(identity); declared != declarations.base_codecs.end()) {
      return coded_plan(planner, declared->second, base_codec_declaration(identity), offset);
    }
    if (const detail::Support* support = support_for(planner, base, true)) {
      return coded_plan(planner, *support->codec(), support_declaration(bare_name_of(base)), offset);
    }
  }
  return std::nullopt;
}

void apply_library_support(Planner& planner, const Die& type, Hint hint, Plan& plan) {
  const detail::Support* support = support_for(planner, type, false);
  const bool supported = support != nullptr && support->collection != nullptr && support->collection->size == plan.size;
  if (!supported) {
    const auto covers = [&plan](std::string_view start) { return plan.identity.starts_with(start); };
    if (!plan.plain && std::ranges::any_of(kCoveredTemplates, covers)) plan.type.help = kIncludeHelp;
    return;
  }
  if (plan.origin.module == nullptr) plan.origin = Planner::origin_of(type, hint);
  Plan members = plan;
  members.type.help = kBorrowedHelp;
  const Die element = planner.anchored_class(abi::address_of(support->element)).type;
  plan.shape = shape::Collection{
      support->collection, planner.lazy(element, hint == Hint::ignore_names ? Hint::none : element_hint(hint)),
      planner.keep(core::Edge{std::string(core::kAnyElement)}), planner.keep(std::move(members))};
  plan.declaration = support_declaration(bare_name_of(type));
  plan.slots.clear();
  plan.frees_hidden = false;
  plan.plain = plan.raw_storage = plan.scanned_in_bulk = plan.written_destructor = plan.holds_constructed = false;
}

}  // namespace shipscan::native
