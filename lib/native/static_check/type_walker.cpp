#include "native/static_check/type_walker.hpp"

#include <algorithm>
#include <cctype>

namespace shipscan::static_check {
namespace {

using native::Plan;
namespace shape = native::shape;

std::string key_of(const Plan& plan) { return plan.type.name + "@" + plan.type.file + ":" + std::to_string(plan.size); }

// A typedef's plan is a copy, with the same edges. Names would not do: two lambdas on one line have the same.
const void* identity_of(const Plan& plan, const shape::Record& record) {
  const auto named = std::ranges::find_if(record.steps, &native::Field::edge);
  return named != record.steps.end() ? static_cast<const void*>(named->edge) : &plan;
}

// With a plain -g, Clang leaves it to libstdc++ to describe these. Their name is enough: they hold no handle.
bool is_text(const Plan& plan) { return plan.identity == "std::string" || plan.identity == "std::wstring"; }

bool is_from_libtorch(const Plan& plan) {
  return plan.identity.starts_with("at::") || plan.identity.starts_with("torch::");
}

}  // namespace

// NOLINTBEGIN(misc-no-recursion): over types, not data, and visit_record() caps the depth
void TypeWalker::visit(const Plan& plan, Covered* covered) {
  if (plan.plain) return;
  if (covered != nullptr && !covered->insert(key_of(plan)).second) return;
  if (declared_->coded.contains(plan.identity)) return needs_run("what the codec of " + plan.type.name + " saves");
  visit_shape(plan, covered);
}

void TypeWalker::visit_shape(const Plan& plan, Covered* covered) {
  if (const auto* record = plan.as<shape::Record>()) {
    Covered own;
    visit_record(plan, *record, covered != nullptr ? *covered : own);
  } else if (const auto* array = plan.as<shape::Array>()) {
    visit_part(*array->edge, *array->element);
  } else if (const auto* container = plan.as<shape::Container>()) {
    visit_part(*container->edge, container->element->get());
  } else if (const auto* choice = plan.as<shape::Choice>()) {
    for (const native::Field& alternative : choice->alternatives) {
      if (alternative.plan != nullptr) visit(*alternative.plan, nullptr);
    }
  } else if (const auto* pointer = plan.as<shape::Pointer>()) {
    visit_pointer(*pointer);
  } else if (const auto* shared = plan.as<shape::Shared>()) {
    follow(shared->target->get(), !shared->array);
  } else if (const auto* handle = plan.as<shape::Handle>()) {
    visit_handle(plan, *handle);
  } else if (const auto* descriptor = plan.as<shape::Descriptor>()) {
    visit_descriptor(*descriptor);
  } else if (const auto* refused = plan.as<shape::Refused>()) {
    if (!is_text(plan)) report(refused->problem);
  } else if (plan.as<shape::Erased>() != nullptr) {
    needs_run("what this holds", "check what is assigned to it, with --lambda FILE:LINE or --type NAME");
  } else if (plan.as<shape::Union>() != nullptr) {
    needs_run("whether this union is all zeros, and no other can be shipped",
              "use std::variant or std::optional instead");
  }
}

void TypeWalker::visit_record(const Plan& plan, const shape::Record& record, Covered& covered) {
  // The ways through a graph of types can be too many to list, and after the first few they show no new cause.
  constexpr std::size_t kMostVisits = 32;
  constexpr std::size_t kDeepest = 256;
  const void* key = identity_of(plan, record);
  if (std::ranges::count(open_, key) != 0 || ++visits_[key] > kMostVisits) return;
  if (open_.size() == kDeepest) return needs_run("what lies below here: the types are nested too deeply");
  open_.push_back(key);
  for (const native::Field& field : record.steps) visit_field(field, covered);
  for (const shape::Record::VirtualBase& base : record.virtual_bases) visit(*base.plan, &covered);
  open_.pop_back();
}

void TypeWalker::visit_field(const native::Field& field, Covered& covered) {
  if (field.edge == nullptr) return visit(*field.plan, field.is_base ? &covered : nullptr);
  const Declared::Member member{field.edge->owner != nullptr ? field.edge->owner->name : "", field.edge->name};
  if (declared_->rebuilt.contains(member)) return;
  if (!declared_->perhaps_rebuilt.contains(member)) return visit_part(*field.edge, *field.plan);
  recorder_->enter(*field.edge, field.plan->type);
  needs_run("whether this is the member that declare_rebuilt names");
  recorder_->leave();
}

void TypeWalker::visit_part(const core::Edge& edge, const Plan& plan) {
  if (plan.plain) return;
  recorder_->enter(edge, plan.type);
  visit(plan, nullptr);
  recorder_->leave();
}

void TypeWalker::visit_pointer(const shape::Pointer& pointer) {
  using Kind = shape::Pointer::Kind;
  const Plan& target = pointer.target->get();
  follow(target, pointer.kind == Kind::reference || pointer.kind == Kind::unique ||
                     (pointer.kind == Kind::custom && target.is_class) ||
                     (pointer.kind == Kind::raw && (target.polymorphic || target.single)));
}

void TypeWalker::follow(const Plan& target, bool one_object) {
  if (target.singleton || (one_object && is_text(target))) return;
  const auto* handle = target.as<shape::Handle>();
  if (target.as<shape::Refused>() != nullptr && target.size == 0) {
    return needs_run(target.is_class ? "what this points at: the binary does not define " + target.type.name
                                     : "what this points at, if it is not null");
  }
  const core::Type* owner = recorder_->edge().owner;
  const bool has_extent = owner != nullptr && declared_->with_extents.contains(owner->name);
  if (!one_object && !has_extent && (handle == nullptr || handle->is_live)) {
    needs_run("whether this is null, a constant, or points into what is shipped",
              "use a container, a span or a smart pointer, or declare the pointer's extent");
  }

  Covered covered;
  visit(target, &covered);
  if (target.derived != nullptr) visit(target.derived->get(), &covered);
  if (!target.polymorphic || (handle != nullptr && !is_from_libtorch(target))) return;
  if (derived_->of(target).empty() && target.data_size == abi::kWord) {
    return needs_run("what this points at: the binary has no class derived from " + target.type.name);
  }
  for (const Plan* derived : derived_->of(target)) {
    suppositions_.push_back(derived->type.name);
    visit(*derived, &covered);
    suppositions_.pop_back();
  }
}
// NOLINTEND(misc-no-recursion)

void TypeWalker::visit_handle(const Plan& plan, const shape::Handle& handle) {
  const Code code = handle.problem.code;
  if (code == Code::unsupported_type && declared_->tensors_travel && is_from_libtorch(plan)) return;
  // These are members of many a healthy class, and are in the way only now and then.
  if (handle.is_live && code == Code::lock) {
    return needs_run("whether this lock is in use when it is shipped", "ship it only while no thread holds it");
  }
  if (code != Code::unsupported_type) return can_hold(handle.problem);
  if (handle.is_live) return needs_run("whether this can be shipped", handle.problem.help);
  report(handle.problem);
}

void TypeWalker::visit_descriptor(const shape::Descriptor& descriptor) {
  if (descriptor.lowest > 0) return needs_run("whether this number is an open descriptor, as its name may mean");
  const core::Place place = recorder_->place();
  std::string name = place.segments.back() + place.type->name;
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (name.find("sock") != std::string::npos) return can_hold({Code::socket});
  can_hold({Code::file_handle, "an open file descriptor cannot leave its process", "open it on the worker"});
}

void TypeWalker::report(const core::Problem& problem) {
  const core::Place place = recorder_->place();
  recorder_->report(place, problem);
  if (!suppositions_.empty()) recorder_->note(place, problem.code, "through the derived class " + suppositions_.back());
}

void TypeWalker::can_hold(const core::Problem& handle) {
  report(handle);
  recorder_->note(recorder_->place(), handle.code,
                  "only a run can tell whether it is null or closed when shipped; if it always is, silence its path");
}

void TypeWalker::needs_run(const std::string& question, const std::string& help) {
  report({Code::needs_run, "only a run can tell " + question, help});
}

}  // namespace shipscan::static_check
