#include "native/plan/record_plans.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "native/dwarf/layout.hpp"
#include "native/dwarf/source_origin.hpp"
#include "native/dwarf/storage.hpp"
#include "native/dwarf/type_names.hpp"
#include "native/dwarf/type_text.hpp"
#include "native/plan/adapter.hpp"
#include "native/plan/address_slots.hpp"
#include "native/plan/descriptor_names.hpp"
#include "native/plan/known_types.hpp"
#include "native/plan/name_words.hpp"
#include "native/plan/refusals.hpp"
#include "native/plan/type_plans.hpp"

namespace shipscan::native {
namespace {

using dwarf::Die;
using shape::Record;

// Types that only wrap the user's values. Paths pass through their members.
constexpr auto kWrappers = std::to_array<std::string_view>({
    "std::pair",
    "std::array",
    "std::queue",
    "std::stack",
    "std::priority_queue",
    "std::atomic",
    "std::__atomic_base",
    "std::__atomic_float",
    "std::_Bind",
    "std::_Bind_result",
    "std::_Bind_front",
    "std::_Mem_fn_base",
    "std::_Not_fn",
    "std::_Head_base",
    "std::enable_shared_from_this",
    "Eigen::PlainObjectBase",
});

void add_run(std::vector<abi::Range>& runs, abi::Range run) {
  if (run.size() == 0) return;
  auto at = runs.insert(std::ranges::upper_bound(runs, run.begin, {}, &abi::Range::begin), run);
  if (at != runs.begin() && std::prev(at)->end >= at->begin) --at;
  while (std::next(at) != runs.end() && at->end >= std::next(at)->begin) {
    at->end = std::max(at->end, std::next(at)->end);
    runs.erase(std::next(at));
  }
}

// The arguments of a priority_queue are its element, its container and its comparator.
bool compares_addresses(const Die& queue) {
  const std::vector<Die> arguments = dwarf::template_arguments(queue);
  if (arguments.size() != 3) return false;
  const Die element = arguments.front().stripped();
  const bool is_pointer =
      element.tag() == DW_TAG_pointer_type ||
      (element.is_class() && is_among(dwarf::template_name(element), {"std::shared_ptr", "std::unique_ptr"}));
  const Die comparator = arguments.back().stripped();
  return is_pointer && is_among(dwarf::template_name(comparator), {"std::less", "std::greater"}) &&
         (comparator.file().empty() || dwarf::is_library_file(comparator.file()));
}

class RecordBuilder {
 public:
  RecordBuilder(Planner& planner, const Die& type, Hint hint)
      : planner_(&planner),
        type_(type),
        hint_(hint),
        name_(dwarf::template_name(type)),
        closure_(dwarf::is_closure(type)),
        wrapper_(std::ranges::count(kWrappers, name_) != 0) {}

  Plan build() {
    const std::vector<Die> children = type_.children();
    hint_ = hint_for_members(children);
    if (closure_ && repeats_a_member(children)) return misdescribed_pack();

    for (const Die& child : children) {
      if (child.tag() == DW_TAG_inheritance) add_base(child);
      if (dwarf::is_data_member(child)) add_member(child);
    }
    Plan plan = plan_of_fields(fields_, type_.number(DW_AT_byte_size).value_or(0));
    for (const std::optional<AddressSlot>& slot : slots_) add_slot(plan, slot);
    auto& record = std::get<Record>(plan.shape);
    for (const abi::Range& bits : bit_fields_) {
      add_run(record.runs, bits);
      plan.data_size = std::max<std::size_t>(plan.data_size, bits.end);
    }
    if (!virtual_bases_.empty()) {
      record.virtual_bases = std::move(virtual_bases_);
      plan.plain = false;
      plan.data_size = plan.size;
    }
    plan.polymorphic = polymorphic_;
    if (unreadable_base_) plan.shape = unsupported("the debug info locates a virtual base in an unknown way");
    if (plan.plain && is_standard(name_) && !wrapper_ && !name_.starts_with("std::_Tuple") && name_ != "std::tuple") {
      plan.shape = shape::Bytes{};
    }
    return plan;
  }

 private:
  // The name of a `Handle log_fd` or a `UniqueFd log` speaks for the one integer inside it.
  [[nodiscard]] Hint hint_for_members(const std::vector<Die>& children) const {
    if (wrapper_ || name_ == "std::tuple" || name_ == "std::_Tuple_impl") {
      return name_ == "std::atomic" || name_ == "std::__atomic_base" ? hint_ : element_hint(hint_);
    }
    if (hint_ == Hint::ignore_names) return hint_;
    if (closure_ || std::ranges::count_if(children, dwarf::is_data_member) > 1) return Hint::none;
    const bool sure = hint_ == Hint::descriptor || hint_of_type(type_.name()) == Hint::descriptor;
    return sure ? Hint::descriptor : Hint::none;
  }

  // Clang can describe every element of a captured pack as if it were the first.
  static bool repeats_a_member(const std::vector<Die>& children) {
    const auto same = [](const Die& a, const Die& b) {
      return dwarf::is_data_member(a) && a.name() == b.name() && dwarf::offset_of(a) == dwarf::offset_of(b);
    };
    return std::ranges::adjacent_find(children, same) != children.end();
  }

  [[nodiscard]] Plan misdescribed_pack() const {
    const std::size_t size = type_.number(DW_AT_byte_size).value_or(0);
    return {.type = {},
            .shape = shape::Refused{{Code::ambiguous_type, "the compiler's debug info for this captured pack is wrong",
                                     "capture the pack as one tuple: [args = std::tuple(args...)]"}},
            .size = size,
            .data_size = size};
  }

  void add_base(const Die& inheritance) {
    const Plan& base = planner_->plan_of(inheritance.type(), hint_);
    polymorphic_ = polymorphic_ || base.polymorphic;
    std::vector<Record::Hop> route;
    std::size_t offset = 0;
    if (dwarf::is_virtual_base(inheritance)) {
      const auto slot = dwarf::virtual_base_slot(inheritance);
      polymorphic_ = true;
      unreadable_base_ = unreadable_base_ || !slot;
      route.push_back({0, slot.value_or(0)});
      add_virtual_base({&base, route});
    } else {
      offset = dwarf::offset_of(inheritance);
      fields_.push_back({.plan = &base, .offset = offset, .is_base = true});
      if (base.plain) slots_.push_back(nested_slot(fields_.back()));
    }
    if (const auto* record = base.as<Record>()) {
      for (const Record::VirtualBase& inherited : record->virtual_bases) {
        Record::VirtualBase longer{inherited.plan, route};
        for (const Record::Hop& hop : inherited.route) longer.route.push_back(hop);
        longer.route[route.size()].offset += offset;
        add_virtual_base(std::move(longer));
      }
    }
  }

  void add_virtual_base(Record::VirtualBase base) {
    const auto same = [&base](const Record::VirtualBase& known) {
      return known.plan->type.name == base.plan->type.name && known.plan->size == base.plan->size;
    };
    if (std::ranges::none_of(virtual_bases_, same)) virtual_bases_.push_back(std::move(base));
  }

  void add_member(const Die& member) {
    if (member.has(DW_AT_bit_size)) {
      const auto [begin, end] = dwarf::bit_field_bytes(member);
      bit_fields_.push_back({begin, end});
      note_slot(member, {&planner_->plan_of(member.type()), begin / abi::kWord * abi::kWord,
                         edge_of(member, std::string(member.name()))});
      return;
    }
    const std::size_t offset = dwarf::offset_of(member);
    if (member.name().starts_with("_vptr") && member.has(DW_AT_artificial)) {
      polymorphic_ = true;
      const Plan vptr{
          .type = {}, .shape = shape::Code{shape::Code::Kind::vtable}, .size = abi::kWord, .data_size = abi::kWord};
      fields_.push_back({.plan = planner_->keep(vptr), .offset = offset});
      return;
    }
    const std::string name = dwarf::member_name(member, closure_);
    fields_.push_back({plan_of_member(member, name), offset, edge_of(member, name), extent_of(name)});
    note_slot(member, fields_.back());
  }

  void note_slot(const Die& member, const Field& field) {
    if (field.plan->plain) slots_.push_back(slot_of_member(type_, planner_->label_of(type_), member, field));
  }

  const Plan* plan_of_member(const Die& member, const std::string& name) {
    const Die type = member.type();
    const auto& rebuilt = planner_->declarations().rebuilt;
    if (const auto found = rebuilt.empty() ? rebuilt.end() : rebuilt.find({dwarf::identity(type_), name});
        found != rebuilt.end()) {
      const std::size_t size = found->second.member.size;
      return planner_->keep(Plan{.type = {dwarf::spelled(type)},
                                 .shape = shape::Rebuilt{&found->second},
                                 .size = size,
                                 .data_size = size,
                                 .declaration = rebuilt_declaration(found->first.first, name)});
    }
    if (closure_ && name == "this" && type.stripped().tag() == DW_TAG_pointer_type) {
      Plan self = pointer_plan(*planner_, shape::Pointer::Kind::reference, type.stripped().type(), Hint::none);
      return planner_->keep(std::move(self));
    }
    Hint own = hint_ == Hint::ignore_names ? Hint::none : hint_of_member(name);
    if (hint_ != Hint::ignore_names && name.starts_with("handle")) own = std::max(own, hint_of_type(type_.name()));
    // In a map named `client_fds`, the keys are something else.
    const bool is_key = name_ == "std::pair" && name == "first" && type.tag() == DW_TAG_const_type;
    const Plan& plan =
        planner_->plan_of(type, own != Hint::none || (is_key && hint_ != Hint::ignore_names) ? own : hint_);
    if (name_ == "std::priority_queue" && plan.as<shape::Container>() != nullptr && compares_addresses(type_)) {
      Plan heap = plan;
      std::get<shape::Container>(heap.shape).ordered_by_address = true;
      return planner_->keep(std::move(heap));
    }
    const bool hides = plan.raw_storage && dwarf::may_hide_pointers(type_, member, plan.size);
    return hides ? planner_->keep(hiding_storage(plan)) : &plan;
  }

  const core::Edge* edge_of(const Die& member, const std::string& name) {
    if (name_ == "std::_Head_base") {
      return planner_->keep(core::Edge{"[" + std::string(dwarf::first_argument(dwarf::tidy(type_.name()))) + "]"});
    }
    if (wrapper_ || name.empty()) return nullptr;
    for (const AdapterRule* rule : planner_->declarations().adapters) {
      for (const AdapterRule::OpenMember& open : rule->open_members) {
        if (open.type != name_ || open.member != name) continue;
        return open.shown.empty() ? nullptr : planner_->keep(core::Edge{std::string(open.shown)});
      }
    }
    const core::Type& owner = planner_->label_of(type_);
    if (is_standard(name_)) return planner_->keep(core::Edge{"", &owner});

    core::Edge edge{name, &owner};
    const Die placed = member.has(DW_AT_decl_line) ? member : type_;
    const auto number = [&placed](unsigned attribute) {
      return static_cast<int>(placed.number(attribute).value_or(0));
    };
    if (number(DW_AT_decl_line) > 0) {
      edge.location = Location{placed.file(),
                               number(DW_AT_decl_line),
                               number(DW_AT_decl_column),
                               "",
                               name,
                               std::string(closure_ ? kCaptured : "is declared")};
    }
    return planner_->keep(std::move(edge));
  }

  [[nodiscard]] const detail::Extent* extent_of(const std::string& name) const {
    const auto& extents = planner_->declarations().extents;
    const auto extent = extents.empty() ? extents.end() : extents.find({dwarf::identity(type_), name});
    return extent != extents.end() ? &extent->second : nullptr;
  }

  Planner* planner_;
  Die type_;
  Hint hint_;
  std::string name_;
  bool closure_;
  bool wrapper_;
  bool polymorphic_ = false;
  bool unreadable_base_ = false;
  std::vector<Field> fields_;
  std::vector<abi::Range> bit_fields_;
  std::vector<std::optional<AddressSlot>> slots_;
  std::vector<Record::VirtualBase> virtual_bases_;
};

Plan union_plan(Planner& planner, const Die& type) {
  const std::size_t size = type.number(DW_AT_byte_size).value_or(0);
  Plan plan{.type = {}, .size = size, .data_size = size, .plain = true};
  for (const Die& member : type.children()) {
    if (!dwarf::is_data_member(member)) continue;
    const Plan& inner = planner.plan_of(member.type(), Hint::ignore_names);
    plan.plain = plan.plain && inner.plain;
    plan.raw_storage = plan.raw_storage || inner.raw_storage;
    if (inner.plain) add_slot(plan, slot_of_member(type, planner.label_of(type), member, {&inner}));
  }
  // std::aligned_storage is there to hold an object of some other type.
  if (dwarf::template_name(type) == "std::aligned_storage::type") plan.plain = false;
  if (!plan.plain) plan.shape = shape::Union{};
  return plan;
}

}  // namespace

Plan record_plan(Planner& planner, const Die& type, Hint hint) {
  return type.tag() == DW_TAG_union_type ? union_plan(planner, type) : RecordBuilder(planner, type, hint).build();
}

Plan plan_of_fields(const std::vector<Field>& fields, std::size_t size) {
  Plan plan{.type = {}, .size = size};
  Record record;
  for (const Field& field : fields) {
    // A refused type may have no known size, and a base's virtual bases lie elsewhere.
    const bool unknown = !field.plan->plain && field.plan->size == 0;
    const std::size_t end = unknown ? size : std::min(size, field.offset + field.plan->data_size);
    if (field.plan->data_size > 0 || unknown) plan.data_size = std::max(plan.data_size, end);
    if (!field.plan->plain) {
      record.steps.push_back(field);
      plan.holds_constructed = plan.holds_constructed || has_constructed(*field.plan);
    } else if (field.plan->data_size > 0) {
      record.plain_fields.push_back(field);
      add_run(record.runs, {field.offset, end});
      plan.raw_storage = plan.raw_storage || field.plan->raw_storage;
    }
  }
  plan.plain = record.steps.empty();
  plan.raw_storage = plan.raw_storage && plan.plain;
  plan.shape = std::move(record);
  return plan;
}

}  // namespace shipscan::native
