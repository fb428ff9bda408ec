#include "native/plan/parts.hpp"

#include <unordered_set>
#include <variant>
#include <vector>

namespace shipscan::native {
namespace {

struct PartLister {
  std::vector<const Plan*>& parts;

  void operator()(const shape::Record& record) const {
    for (const Field& field : record.steps) parts.push_back(field.plan);
    for (const shape::Record::VirtualBase& base : record.virtual_bases) parts.push_back(base.plan);
  }
  void operator()(const shape::Choice& choice) const {
    for (const Field& field : choice.alternatives) parts.push_back(field.plan);
  }
  void operator()(const shape::Array& array) const { parts.push_back(array.element); }
  void operator()(const shape::Container& container) const { parts.push_back(&container.element->get()); }
  void operator()(const shape::Collection& collection) const { parts.push_back(&collection.element->get()); }
  void operator()(const shape::Handle& handle) const { parts.push_back(handle.closed); }
  void operator()(const OneOf<shape::Bytes, shape::Pointer, shape::Shared, shape::Erased, shape::Code,
                              shape::Descriptor, shape::Text, shape::Coded, shape::Rebuilt, shape::Union,
                              shape::Adapted, shape::Refused> auto& /*no parts*/) const {}
};

struct LateTest {
  bool operator()(const shape::Container& container) const { return container.kind == shape::Container::Kind::view; }
  bool operator()(const shape::Collection& collection) const { return collection.access->share != nullptr; }
  bool operator()(const shape::Code& code) const { return code.kind != shape::Code::Kind::vtable; }  // For its order.
  bool operator()(const OneOf<shape::Pointer, shape::Shared, shape::Erased, shape::Coded, shape::Rebuilt,
                              shape::Adapted> auto& /*late*/) const {
    return true;
  }
  bool operator()(const OneOf<shape::Bytes, shape::Record, shape::Array, shape::Choice, shape::Descriptor,
                              shape::Handle, shape::Text, shape::Union, shape::Refused> auto& /*at once*/) const {
    return false;
  }
};

}  // namespace

bool any_part(const Plan& whole, bool (*test)(const Plan& part)) {
  std::unordered_set<const Plan*> seen;
  for (std::vector<const Plan*> open{&whole}; !open.empty();) {
    const Plan* plan = open.back();
    open.pop_back();
    if (plan == nullptr || plan->plain || !seen.insert(plan).second) continue;
    if (test(*plan)) return true;
    std::visit(PartLister{open}, plan->shape);
  }
  return false;
}

bool is_completed_late(const Plan& plan) { return std::visit(LateTest{}, plan.shape); }

}  // namespace shipscan::native
