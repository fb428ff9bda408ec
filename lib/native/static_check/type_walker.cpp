#include "native/static_check/type_walker.hpp"

#include <variant>

#include "core/path.hpp"

namespace shipscan::static_check {
namespace {

using native::Plan;
namespace shape = native::shape;

std::string key_of(const Plan& plan) { return plan.type.name + "@" + plan.type.file + ":" + std::to_string(plan.size); }

// With a plain -g, Clang leaves it to libstdc++ to describe these. Their name is enough: they hold no handle.
bool is_text(const Plan& plan) { return plan.identity == "std::string" || plan.identity == "std::wstring"; }

bool is_from_libtorch(const Plan& plan) {
  return plan.identity.starts_with("at::") || plan.identity.starts_with("torch::") || plan.identity == "c10::IValue";
}

// Whether it has a uintptr_t among its plain bytes. Any other integer is too seldom an address to ask about.
bool declares_address(const Plan& plan) {  // NOLINT(misc-no-recursion): as deep as types are nested by value
  for (const native::AddressSlot& slot : plan.slots) {
    if (slot.kind == native::AddressSlot::Kind::address_type) return true;
    if (slot.kind == native::AddressSlot::Kind::nested && declares_address(*slot.plan)) return true;
  }
  return false;
}

bool is_harmless(const Plan& plan) { return plan.plain ? !declares_address(plan) : plan.as<shape::Code>() != nullptr; }

void needs_run(Node& node, const std::string& question, const std::string& help = {},
               Fault::Kind kind = Fault::Kind::always) {
  node.faults.push_back({kind, {Code::needs_run, "only a run can tell " + question, help}});
}

}  // namespace

const Node& TypeWalker::walk(const Plan& plan) {
  const Node& root = node_of(plan);
  for (; !tasks_.empty(); tasks_.pop_front()) {
    const Task task = tasks_.front();
    Covered covered;
    const Value value{*task.plan, *task.node, covered};
    if (task.role == Role::target) {
      visit_target(value);
    } else {
      visit(value);
    }
  }
  return root;
}

Node& TypeWalker::add_node() {
  Node& node = graph_.emplace_back();
  node.index = graph_.size() - 1;
  return node;
}

const Node& TypeWalker::node_of(const Plan& plan, Role role) {
  const auto* record = plan.as<shape::Record>();
  const Node*& known = record != nullptr ? by_class_[{numbers_->of(plan, *record), role}] : by_plan_[{&plan, role}];
  if (known == nullptr) known = tasks_.emplace_back(Task{&plan, &add_node(), role}).node;
  return *known;
}

// NOLINTBEGIN(misc-no-recursion): only into bases, so as deep as a class hierarchy
void TypeWalker::visit(const Value& value) {
  if (declared_->coded.contains(value.plan.identity)) return visit(value, shape::Coded{});
  if (const auto element = declared_->collections.find(value.plan.identity); element != declared_->collections.end()) {
    const core::Edge* edge = planner_->keep(core::Edge{std::string(core::kAnyElement)});
    return visit(value, shape::Collection{nullptr, planner_->lazy(element->second), edge, &value.plan});
  }
  std::visit([&](const auto& shape) { this->visit(value, shape); }, value.plan.shape);
}

void TypeWalker::visit(const Value& value, const shape::Record& record) {
  value.node.class_number = numbers_->of(value.plan, record);
  for (const native::AddressSlot& slot : value.plan.slots) add_slot(value.node, slot);
  for (const native::Field& field : record.steps) add_field(value, field);
  for (const shape::Record::VirtualBase& base : record.virtual_bases) add_class(value, *base.plan);
}

void TypeWalker::add_field(const Value& holder, const native::Field& field) {
  if (field.is_base) return add_class(holder, *field.plan);
  if (field.edge != nullptr && field.edge->owner != nullptr) {
    const Declared::Member member{field.edge->owner->name, field.edge->name};
    if (declared_->rebuilt.contains(member)) return;
    if (declared_->perhaps_rebuilt.contains(member)) {
      Node& undecided = add_node();
      needs_run(undecided, "whether this is the member that declare_rebuilt names");
      holder.node.links.push_back({&undecided, field.edge, &field.plan->type});
      return;
    }
  }
  add_part(holder.node, field.edge, *field.plan);
}

// The node is this object's alone, since it leaves out the bases that the object has shown already.
void TypeWalker::add_class(const Value& object, const Plan& plan, const core::Type* supposed) {
  if (is_harmless(plan) || !object.covered.insert(key_of(plan)).second) return;
  Node& node = add_node();
  object.node.links.push_back({.to = &node, .supposed = supposed});
  visit({plan, node, object.covered});
}
// NOLINTEND(misc-no-recursion)

void TypeWalker::add_slot(Node& holder, const native::AddressSlot& slot) {
  if (slot.kind == native::AddressSlot::Kind::nested) return add_part(holder, slot.edge, *slot.plan);
  if (slot.kind != native::AddressSlot::Kind::address_type) return;
  Node& integer = add_node();
  needs_run(integer, "whether this integer holds an address");
  holder.links.push_back({&integer, slot.edge, &slot.plan->type});
}

void TypeWalker::add_part(Node& holder, const core::Edge* edge, const Plan& plan) {
  if (!is_harmless(plan)) holder.links.push_back({&node_of(plan), edge, &plan.type});
}

void TypeWalker::visit(const Value& value, const shape::Array& array) {
  add_part(value.node, array.edge, *array.element);
}

void TypeWalker::visit(const Value& value, const shape::Choice& choice) {
  for (const native::Field& alternative : choice.alternatives) {
    if (alternative.plan != nullptr) add_part(value.node, nullptr, *alternative.plan);
  }
}

void TypeWalker::visit(const Value& value, const shape::Container& container) {
  add_part(value.node, container.edge, container.element->get());
}

void TypeWalker::visit(const Value& value, const shape::Collection& collection) {
  add_part(value.node, collection.edge, collection.element->get());
}

void TypeWalker::visit(const Value& value, const shape::Pointer& pointer) {
  using Kind = shape::Pointer::Kind;
  const Plan& target = pointer.target->get();
  follow(value.node, target,
         pointer.kind == Kind::reference || pointer.kind == Kind::unique ||
             ((pointer.kind == Kind::custom || pointer.kind == Kind::custom_free) && target.is_class) ||
             (pointer.kind == Kind::raw && (target.polymorphic || target.single)));
}

void TypeWalker::visit(const Value& value, const shape::Shared& shared) {
  follow(value.node, shared.target->get(), !shared.array);
}

void TypeWalker::follow(Node& pointer, const Plan& target, bool one_object) {
  const auto* handle = target.as<shape::Handle>();
  if ((target.singleton && handle == nullptr) || (one_object && is_text(target))) return;
  if (target.as<shape::Refused>() != nullptr && target.size == 0) {
    return needs_run(pointer, target.is_class ? "what this points at: the binary does not define " + target.type.name
                                              : "what this points at, if it is not null");
  }
  if (!one_object && (handle == nullptr || handle->is_live)) {
    needs_run(pointer, "whether this is null, a constant, or points into what is shipped",
              "use a container, a span or a smart pointer, or declare the pointer's extent", Fault::Kind::unbounded);
  }
  pointer.links.push_back({.to = &node_of(target, Role::target)});
}

void TypeWalker::visit_target(const Value& target) {
  const Plan& plan = target.plan;
  add_class(target, plan);
  if (plan.derived != nullptr) add_class(target, plan.derived->get());
  if (!plan.polymorphic || (plan.as<shape::Handle>() != nullptr && !is_from_libtorch(plan))) return;
  if (derived_->of(plan).empty() && plan.data_size == abi::kWord) {
    return needs_run(target.node, "what this points at: the binary has no class derived from " + plan.type.name);
  }
  for (const Plan* derived : derived_->of(plan)) add_class(target, *derived, &derived->type);
}

void TypeWalker::visit(const Value& value, const shape::Handle& handle) {
  const Code code = handle.problem.code;
  if (code == Code::unsupported_type && declared_->tensors_travel && is_from_libtorch(value.plan)) return;
  // These are members of many a healthy class, and are in the way only now and then.
  if (handle.is_live && code == Code::lock) {
    return needs_run(value.node, "whether this lock is in use when it is shipped",
                     "ship it only while no thread holds it");
  }
  if (handle.is_live && code == Code::unsupported_type) {
    return needs_run(value.node, "whether this can be shipped", handle.problem.help);
  }
  value.node.faults.push_back(
      {code == Code::unsupported_type ? Fault::Kind::always : Fault::Kind::if_live, handle.problem});
}

void TypeWalker::visit(const Value& value, const shape::Descriptor& descriptor) {
  if (descriptor.lowest > 0) {
    return needs_run(value.node, "whether this number is an open descriptor, as its name may mean");
  }
  value.node.faults.push_back(
      {Fault::Kind::descriptor,
       {Code::file_handle, "an open file descriptor cannot leave its process", "open it on the worker"}});
}

void TypeWalker::visit(const Value& value, const shape::Refused& refused) {
  if (!is_text(value.plan)) value.node.faults.push_back({Fault::Kind::always, refused.problem});
}

void TypeWalker::visit(const Value& value, const shape::Erased& /*erased*/) {
  needs_run(value.node, "what this holds", "check what is assigned to it, with --lambda FILE:LINE or --type NAME");
}

void TypeWalker::visit(const Value& value, const shape::Union& /*shape*/) {
  needs_run(value.node, "whether this union is all zeros, and no other can be shipped",
            "use std::variant or std::optional instead");
}

void TypeWalker::visit(const Value& value, const shape::Coded& /*coded*/) {
  if (!value.plan.plain) needs_run(value.node, "what the codec of " + value.plan.type.name + " saves");
}

void TypeWalker::visit(const Value& value, const shape::Adapted& /*adapted*/) {
  needs_run(value.node, "what the adapter for " + value.plan.type.name + " ships");
}

}  // namespace shipscan::static_check
