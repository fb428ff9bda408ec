// Plans for libstdc++'s containers and views. A new one is one more row.
#include <algorithm>
#include <array>
#include <utility>

#include "core/path.hpp"
#include "native/dwarf/source_origin.hpp"
#include "native/dwarf/type_names.hpp"
#include "native/plan/known_template.hpp"
#include "native/plan/record_plans.hpp"
#include "native/plan/type_plans.hpp"

namespace shipscan::native {
namespace {

using abi::Storage;
using dwarf::Die;
using dwarf::Part;
using Kind = shape::Container::Kind;

struct ContainerRow {
  std::string_view name;
  Kind kind;
  Storage storage;
  std::string_view first;  // The members that abi::Storage asks for.
  std::string_view second;
};

constexpr std::string_view kTreeHeader = "_M_t._M_impl._M_header";
constexpr std::string_view kHashHeader = "_M_h._M_before_begin";

constexpr auto kContainers = std::to_array<ContainerRow>({
    {"std::vector", Kind::owner, Storage::vector, "_M_impl._M_start", "_M_impl._M_finish"},
    {"std::basic_string", Kind::string, Storage::counted, "_M_dataplus._M_p", "_M_string_length"},
    {"std::valarray", Kind::owner, Storage::counted, "_M_data", "_M_size"},
    {"std::basic_string_view", Kind::view, Storage::counted, "_M_str", "_M_len"},
    {"std::span", Kind::view, Storage::counted, "_M_ptr", "_M_extent._M_extent_value"},
    {"std::initializer_list", Kind::view, Storage::counted, "_M_array", "_M_len"},
    {"std::deque", Kind::owner, Storage::deque, "_M_impl._M_start", "_M_impl._M_finish"},
    {"std::list", Kind::owner, Storage::list, "_M_impl._M_node", ""},
    {"std::forward_list", Kind::owner, Storage::forward_list, "_M_impl._M_head", ""},
    {"std::set", Kind::owner, Storage::tree, kTreeHeader, ""},
    {"std::multiset", Kind::owner, Storage::tree, kTreeHeader, ""},
    {"std::map", Kind::map, Storage::tree, kTreeHeader, ""},
    {"std::multimap", Kind::map, Storage::tree, kTreeHeader, ""},
    {"std::unordered_set", Kind::owner, Storage::hash, kHashHeader, ""},
    {"std::unordered_multiset", Kind::owner, Storage::hash, kHashHeader, ""},
    {"std::unordered_map", Kind::map, Storage::hash, kHashHeader, ""},
    {"std::unordered_multimap", Kind::map, Storage::hash, kHashHeader, ""},
});

std::size_t fixed_extent(const Die& span) {
  const std::vector<std::uint64_t> values = dwarf::template_values(span);
  if (values.empty()) throw UnknownLayout{};
  return values.front();
}

bool caches_hashes(const Die& table) {
  const std::vector<Die> arguments = dwarf::template_arguments(table);
  const std::string_view traits = arguments.empty() ? "" : arguments.back().stripped().name();
  if (!traits.starts_with("_Hashtable_traits<")) throw UnknownLayout{};
  return traits.starts_with("_Hashtable_traits<true");
}

// Rebuilding also sets these members, and finds them by their distance in words from the row's `first`.
void check_other_members(const KnownTemplate& type, const ContainerRow& row, const abi::ContainerLayout& layout) {
  const auto expect = [&](std::string_view member, std::ptrdiff_t words) {
    const auto distance = static_cast<std::ptrdiff_t>(type.member(member).offset - layout.first);
    if (distance != words * static_cast<std::ptrdiff_t>(abi::kWord)) throw UnknownLayout{};
  };
  if (row.kind == Kind::string) expect("_M_local_buf", 2);
  if (layout.storage == Storage::vector) expect("_M_impl._M_end_of_storage", 2);
  if (layout.storage == Storage::bits) expect("_M_impl._M_end_of_storage", 4);
  if (layout.storage == Storage::deque) expect("_M_impl._M_map", -2);
  if (layout.storage == Storage::list) expect("_M_impl._M_node._M_size", 2);
  if (layout.storage == Storage::tree) expect("_M_t._M_impl._M_node_count", 4);
  if (layout.storage == Storage::hash) {
    expect("_M_h._M_buckets", -2);
    expect("_M_h._M_rehash_policy", 2);
    expect("_M_h._M_single_bucket", 4);
  }
}

abi::ContainerLayout layout_of(const KnownTemplate& type, const ContainerRow& row) {
  const Part first = type.member(row.first);
  if (type.name == "std::span" && !dwarf::find_member(type.die, row.second)) {
    return {Storage::fixed, first.offset, fixed_extent(type.die)};
  }
  const bool bits = first.type.stripped().name() == "_Bit_iterator";
  const abi::ContainerLayout layout{bits ? Storage::bits : row.storage, first.offset,
                                    row.second.empty() ? 0 : type.member(row.second).offset,
                                    row.storage == Storage::hash && caches_hashes(type.member("_M_h").type)};
  check_other_members(type, row, layout);
  return layout;
}

Die element_of(const KnownTemplate& type, const ContainerRow& row, Storage storage) {
  switch (storage) {
    case Storage::tree:
      return argument_of(type.member("_M_t").type, 1);
    case Storage::hash:
      return argument_of(type.member("_M_h").type, 1);
    case Storage::deque:
      return pointee_of(type.member("_M_impl._M_start._M_cur"));
    case Storage::bits:
    case Storage::list:
    case Storage::forward_list:
      return argument_of(type.die, 0);
    default:
      return pointee_of(type.member(row.first));
  }
}

// The comparator, or the hasher and the equality.
std::vector<Part> functors_of(const KnownTemplate& type, const ContainerRow& row) {
  if (row.storage == Storage::tree) return {type.member("_M_t._M_impl._M_key_compare")};
  if (row.storage != Storage::hash) return {};
  std::vector<Part> functors;
  const std::size_t hasher = row.kind == Kind::map ? 2 : 1;
  for (const Die& functor : {argument_of(type.die, hasher), argument_of(type.die, hasher + 1)}) {
    if (dwarf::is_empty_class(functor)) continue;
    const std::vector<Part> found = parts_of_type(type.member("_M_h"), functor);
    if (found.empty()) throw UnknownLayout{};
    for (const Part& part : found) {
      if (std::ranges::count(functors, part.offset, &Part::offset) == 0) functors.push_back(part);
    }
  }
  return functors;
}

// Empty for a specialisation that the user wrote.
std::string functor_name(const Die& functor) {
  const Die type = functor.stripped();
  const std::string name = dwarf::template_name(type);
  return name.starts_with("std::") && !type.file().empty() && !dwarf::is_library_file(type.file()) ? "" : name;
}

KeyOrder::Functor key_functor(const KnownTemplate& type, const ContainerRow& row) {
  using Functor = KeyOrder::Functor;
  const std::size_t position = row.kind == Kind::map ? 2 : 1;
  const std::string name = functor_name(argument_of(type.die, position));
  if (row.storage == Storage::hash) {
    if (name.starts_with("absl::")) return Functor::seeded;
    const bool standard = name == "std::hash" && functor_name(argument_of(type.die, position + 1)) == "std::equal_to";
    return standard ? Functor::less : Functor::other;
  }
  if (name == "std::less") return Functor::less;
  if (name == "std::greater") return Functor::greater;
  return name == "std::owner_less" ? Functor::owner_less : Functor::other;
}

}  // namespace

std::optional<Plan> container_plan(const KnownTemplate& type) {
  const auto* row = std::ranges::find(kContainers, type.name, &ContainerRow::name);
  if (row == kContainers.end()) return std::nullopt;
  Planner& planner = *type.planner;

  const abi::ContainerLayout layout = layout_of(type, *row);
  const Hint hint = type.hint == Hint::ignore_names ? Hint::none : element_hint(type.hint);
  shape::Container container{row->kind, layout, planner.lazy(element_of(type, *row, layout.storage), hint),
                             planner.keep(core::Edge{std::string(core::kAnyElement)})};
  if (row->storage == Storage::tree || row->storage == Storage::hash) {
    container.keys = std::make_shared<KeyOrder>(planner.lazy(argument_of(type.die, 0)), key_functor(type, *row));
  }
  Plan plan = type.with_extras(type.plan(container), 0, functors_of(type, *row));

  plan.hinted = hint != Hint::none;

  const std::vector<Die> arguments = dwarf::template_arguments(type.die);
  const bool has_allocator = row->kind != Kind::view && arguments.size() > 1;
  if (const Plan* refused = has_allocator ? refuse_allocator(planner, arguments.back()) : nullptr) {
    const std::size_t size = plan.size;
    return plan_of_fields({{refused}, {planner.keep(std::move(plan))}}, size);
  }
  return plan;
}

}  // namespace shipscan::native
