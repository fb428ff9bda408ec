#include "archives/members.hpp"

#include <algorithm>
#include <unordered_set>

#include "native/pack/steps.hpp"

namespace shipscan::archives {

using native::Plan;
namespace shape = native::shape;

std::vector<Member> members_of(const Object& object) {
  std::vector<Member> members;
  const auto* choice = object.plan->as<shape::Choice>();
  if (const native::Field* held = choice != nullptr ? native::chosen(*choice, object.at) : nullptr) {
    members.push_back({{held->plan, object.at + held->offset}, nullptr, false});
  }
  const auto* record = object.plan->as<shape::Record>();
  if (record == nullptr) return members;
  for (const auto* fields : {&record->plain_fields, &record->steps}) {
    for (const native::Field& field : *fields) {
      members.push_back({{field.plan, object.at + field.offset}, field.edge, field.is_base});
    }
  }
  std::ranges::sort(members, {}, [](const Member& member) { return member.object.at; });
  for (const shape::Record::VirtualBase& base : record->virtual_bases) {
    members.push_back({{base.plan, native::virtual_base_of(object.at, base)}, nullptr, false});
  }
  return members;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as classes derive from each other
std::vector<Member> named_members_of(const Object& object) {
  std::vector<Member> named;
  for (const Member& member : members_of(object)) {
    if (member.edge != nullptr && !member.edge->name.empty()) named.push_back(member);
    if (!member.is_base) continue;
    const std::vector<Member> inherited = named_members_of(member.object);
    named.insert(named.end(), inherited.begin(), inherited.end());
  }
  return named;
}

std::optional<Target> target_of(const Object& holder) {
  const Plan& plan = *holder.plan;
  const native::LazyPlan* target = nullptr;
  if (const auto* pointer = plan.as<shape::Pointer>()) target = pointer->target;
  if (const auto* shared = plan.as<shape::Shared>()) target = shared->target;
  if (target != nullptr) return Target{{&target->get(), abi::load_word(holder.at)}, target->get().size};

  const auto* container = plan.as<shape::Container>();
  if (container == nullptr) return std::nullopt;
  const abi::ContainerLayout& layout = container->layout;
  if (layout.storage != abi::Storage::vector && layout.storage != abi::Storage::counted) return std::nullopt;
  const Object first{&container->element->get(), abi::load_word(holder.at + layout.first)};
  const abi::Address second = abi::load_word(holder.at + layout.second);
  return Target{first, layout.storage == abi::Storage::vector ? second - first.at : second * first.plan->size};
}

bool is_transient(const Plan& member) {
  std::unordered_set<const Plan*> seen;
  for (std::vector<const Plan*> open{&member}; !open.empty();) {
    const Plan* plan = open.back();
    open.pop_back();
    if (plan == nullptr || plan->plain || !seen.insert(plan).second) continue;
    const auto* pointer = plan->as<shape::Pointer>();
    const auto* code = plan->as<shape::Code>();
    if (plan->as<shape::Handle>() != nullptr || plan->as<shape::Descriptor>() != nullptr ||
        plan->as<shape::Erased>() != nullptr || (code != nullptr && code->kind != shape::Code::Kind::vtable) ||
        (plan->as<shape::Refused>() != nullptr && plan->size == 0) ||
        (pointer != nullptr && pointer->kind == shape::Pointer::Kind::reference)) {
      return true;
    }
    if (pointer != nullptr) open.push_back(&pointer->target->get());
    if (const auto* shared = plan->as<shape::Shared>()) open.push_back(&shared->target->get());
    if (const auto* container = plan->as<shape::Container>()) open.push_back(&container->element->get());
    if (const auto* array = plan->as<shape::Array>()) open.push_back(array->element);
    if (const auto* choice = plan->as<shape::Choice>()) {
      for (const native::Field& field : choice->alternatives) open.push_back(field.plan);
    }
    // A class that has data beside its handle could have been written in part.
    const auto* record = plan->as<shape::Record>();
    if (record != nullptr && (plan != &member || record->plain_fields.size() + record->steps.size() == 1)) {
      for (const native::Field& field : record->steps) open.push_back(field.plan);
    }
  }
  return false;
}

}  // namespace shipscan::archives
