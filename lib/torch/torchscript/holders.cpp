#include "torch/torchscript/holders.hpp"

#include <torch/csrc/jit/api/module.h>

#include <type_traits>

#include "native/abi/itanium.hpp"

namespace shipscan::torch_adapter::script {
namespace {

using torch::jit::Module;
using torch::jit::Object;
using torch::jit::ObjectPtr;

// Object::_ivalue() throws for an empty handle, and writes to what a dead one points to.
const ObjectPtr& pointer_in(Adapted type, const void* holder) {
  static_assert(std::is_standard_layout_v<Object> && sizeof(Object) == sizeof(ObjectPtr));
  const Object* object =
      type == Adapted::script_module ? static_cast<const Module*>(holder) : static_cast<const Object*>(holder);
  return *reinterpret_cast<const ObjectPtr*>(object);
}

const void* target_of(Adapted type, const void* holder) {
  if (type != Adapted::script_value) return pointer_in(type, holder).get();
  const auto& value = *static_cast<const c10::IValue*>(holder);
  return value.isPtrType() ? value.internalToPointer() : nullptr;
}

}  // namespace

bool is_live(Adapted type, const void* holder, host::MemoryProbe& memory) {
  const void* target = target_of(type, holder);
  return target == nullptr || abi::complete_object(abi::address_of(target), memory).has_value();
}

c10::IValue value_in(Adapted type, const void* holder) {
  if (type == Adapted::script_value) return *static_cast<const c10::IValue*>(holder);
  const ObjectPtr& object = pointer_in(type, holder);
  return object ? c10::IValue(object) : c10::IValue();
}

void construct(Adapted type, void* holder) {
  if (type == Adapted::script_module) new (holder) Module;
  if (type == Adapted::script_object) new (holder) Object;
  if (type == Adapted::script_value) new (holder) c10::IValue;
}

void assign(Adapted type, void* holder, const c10::IValue& value) {
  if (value.isNone()) return;
  if (type == Adapted::script_module) *static_cast<Module*>(holder) = Module(value.toObject());
  if (type == Adapted::script_object) *static_cast<Object*>(holder) = Object(value.toObject());
  if (type == Adapted::script_value) *static_cast<c10::IValue*>(holder) = value;
}

}  // namespace shipscan::torch_adapter::script
