#include "native/plan/key_order.hpp"

#include "native/plan/parts.hpp"
#include "native/plan/plan.hpp"

namespace shipscan::native {
namespace {

bool is_function_pointer(const Plan& plan) {
  const auto* code = plan.as<shape::Code>();
  return code != nullptr && code->kind != shape::Code::Kind::vtable;
}

// Views do not count: they are compared by what they show. Nor do std::type_info and its like, which go by name.
bool is_address(const Plan& plan) {
  if (const auto* pointer = plan.as<shape::Pointer>()) return !pointer->target->get().singleton;
  return is_function_pointer(plan) || plan.as<shape::Shared>() != nullptr || plan.as<shape::Erased>() != nullptr ||
         plan.as<shape::Adapted>() != nullptr;
}

// A std::reference_wrapper is compared by its target's value, and so is not among these.
bool compares_as_address(const Plan& key) {
  const auto* pointer = key.as<shape::Pointer>();
  if (pointer != nullptr) return pointer->kind != shape::Pointer::Kind::reference;
  return key.as<shape::Shared>() != nullptr || (is_function_pointer(key) && key.size == abi::kWord);
}

}  // namespace

KeyOrder::Fate KeyOrder::fate() const {
  Fate fate = fate_.load(std::memory_order_relaxed);
  if (fate != Fate::unknown) return fate;
  const Plan& key = key_->get();
  if (functor_ == Functor::seeded) {
    fate = Fate::lost;
  } else if (functor_ != Functor::other && compares_as_address(key)) {
    fate = Fate::redone;
  } else {
    fate = any_part(key, is_address) ? Fate::lost : Fate::kept;
  }
  fate_.store(fate, std::memory_order_relaxed);
  return fate;
}

}  // namespace shipscan::native
