#include "torch/torchscript/encoder.hpp"

#include <ATen/core/enum_type.h>
#include <ATen/core/function.h>

#include <algorithm>
#include <exception>
#include <new>
#include <utility>

namespace shipscan::torch_adapter::script {
namespace {

constexpr int kDeepest = 200;

constexpr const char* kSetOnWorker = "set the attribute to None before shipping, and make its value on the worker";

bool is_plain(const c10::IValue& value) {
  return value.isNone() || value.isBool() || value.isInt() || value.isDouble() || value.isComplexDouble() ||
         value.isString() || value.isDevice();
}

}  // namespace

Encoded Encoder::encode(const c10::IValue& value, Listener& listener) {
  listener_ = &listener;
  put_value(value);
  return std::exchange(encoded_, {});
}

void Encoder::append(std::string_view bytes) {
  encoded_.bytes += bytes;
  listener_->add_bytes(bytes.size());
}

void Encoder::put_text(std::string_view text) {
  put(text.size());
  append(text);
}

// NOLINTBEGIN(misc-no-recursion): put_value() caps the depth

void Encoder::put_value(const c10::IValue& value) {
  if (put_plain(value)) return;
  if (depth_ == kDeepest) {
    return listener_->refuse({Code::unsupported_type,
                              "a TorchScript value is nested more than " + std::to_string(kDeepest) + " deep",
                              "keep its parts in one list"});
  }
  ++depth_;
  put_compound(value);
  --depth_;
}

bool Encoder::put_plain(const c10::IValue& value) {
  const auto tagged = [this](Tag tag, const auto&... parts) {
    put(tag);
    (put(parts), ...);
  };
  if (value.isNone()) tagged(Tag::none);
  if (value.isBool()) tagged(Tag::boolean, value.toBool());
  if (value.isInt()) tagged(Tag::integer, value.toInt());
  if (value.isDouble()) tagged(Tag::real, value.toDouble());
  if (value.isComplexDouble()) tagged(Tag::complex, value.toComplexDouble());
  if (value.isDevice()) tagged(Tag::device, value.toDevice().type(), value.toDevice().index());
  if (value.isString()) {
    put(Tag::string);
    put_text(value.toStringView());
  }
  return is_plain(value);
}

void Encoder::put_compound(const c10::IValue& value) {
  if (value.isTensor()) {
    put(Tag::tensor);
    listener_->add_tensor(encoded_.tensors.emplace_back(value.toTensor()));
  } else if (value.isTuple()) {
    const c10::TupleTypePtr type = value.toTupleRef().type();
    put(type->name() ? Tag::named_tuple : Tag::tuple);
    if (type->name()) put_type(type);
    put_elements(value.toTupleRef().elements());
  } else if (value.isEnum()) {
    put(Tag::enumerator);
    put_type(value.toEnumHolder()->type());
    put_text(value.toEnumHolder()->name());
    put_value(value.toEnumHolder()->value());
  } else if (value.isList()) {
    if (!put_identity(Tag::list, value)) return;
    put_type(value.toList().elementType());
    put_elements(value.toListRef());
  } else if (value.isGenericDict()) {
    put_dict(value);
  } else if (value.isObject()) {
    is_custom_class(*value.toObjectRef().type()) ? put_custom_object(value) : put_object(value);
  } else {
    listener_->refuse(
        {Code::unsupported_type, "a TorchScript " + value.tagKind() + " cannot be shipped", kSetOnWorker});
  }
}

void Encoder::put_element(std::size_t position, const c10::IValue& value) {
  if (put_plain(value)) return;
  listener_->enter_element(position, value);
  put_value(value);
  listener_->leave();
}

void Encoder::put_elements(c10::ArrayRef<c10::IValue> values) {
  put(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) put_element(i, values[i]);
}

// Returns whether the definition must follow.
bool Encoder::put_identity(Tag tag, const c10::IValue& value) {
  const Number number = values_.define(value.internalToPointer());
  put(tag);
  put(number);
  listener_->identify(number & ~kDefinition);
  if ((number & kDefinition) == 0) return false;
  numbered_.push_back(value);
  return true;
}

void Encoder::put_dict(const c10::IValue& value) {
  if (!put_identity(Tag::dict, value)) return;
  const c10::impl::GenericDict dict = value.toGenericDict();
  put_type(dict.keyType());
  put_type(dict.valueType());
  put(dict.size());
  for (std::size_t position = 0; const auto& entry : dict) {
    put_element(position, entry.key());
    put_element(position++, entry.value());
  }
}

void Encoder::put_object(const c10::IValue& value) {
  if (!put_identity(Tag::object, value)) return;
  const c10::ivalue::Object& object = value.toObjectRef();
  const c10::ClassTypePtr type = object.type();
  put_type(type);
  // They differ where an attribute was added through another object of the class.
  const std::size_t count = std::min(object.slots().size(), type->numAttributes());
  put(count);
  for (std::size_t slot = 0; slot < count; ++slot) {
    listener_->enter_attribute(type->getAttributeName(slot), slot, object.getSlot(slot));
    put_value(object.getSlot(slot));
    listener_->leave();
  }
}

void Encoder::put_custom_object(const c10::IValue& value) {
  const c10::ivalue::Object& object = value.toObjectRef();
  // Each IValue that is made from the C++ object wraps it anew.
  const bool constructed = !object.slots().empty() && object.getSlot(0).isCapsule();
  if (!put_identity(Tag::custom_object, constructed ? object.getSlot(0) : value)) return;
  const c10::ClassTypePtr type = object.type();
  torch::jit::Function* get_state = type->findMethod("__getstate__");
  if (get_state == nullptr || !type->hasMethod("__setstate__")) {
    return listener_->refuse({Code::unsupported_type, "this custom class does not say how it is saved",
                              "add def_pickle() to its torch::class_, or " + std::string(kSetOnWorker)});
  }
  c10::IValue state;
  try {
    state = (*get_state)({value});
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception&) {
    return listener_->refuse({Code::unsupported_type, "this custom class's __getstate__ threw", kSetOnWorker});
  }
  encoded_.custom_objects.push_back(value);
  put_text(type->name()->qualifiedName());
  put_value(state);
}

void Encoder::put_type(const c10::TypePtr& type) { put_printed(print_annotation(type)); }

void Encoder::put_named_type(const c10::NamedTypePtr& type) {
  const std::string& name = type->name()->qualifiedName();
  std::vector<c10::NamedTypePtr>& namesakes = types_by_name_[name];
  auto known = std::ranges::find_if(namesakes, [&](const auto& other) { return is_same_type(*other, *type); });
  if (known == namesakes.end()) known = namesakes.insert(known, type);
  const Number number = types_.define(known->get());
  put(number);
  if ((number & kDefinition) == 0) return;

  Printed printed;
  try {
    printed = print_definition(type);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception&) {
    return listener_->refuse({Code::unsupported_type, "LibTorch cannot save the code of " + name,
                              "Module::save() tells why; ship the module as it was before it was optimised or "
                              "rewritten, or load it on the worker"});
  }
  const bool nested = std::exchange(in_code_, true);
  if (!nested) listener_->enter_code();
  put_text(name);
  put_elements(printed.constants);
  printed.uses.erase(printed.uses.begin());  // Itself.
  put_printed(printed);
  if (!nested) listener_->leave();
  in_code_ = nested;
}

void Encoder::put_printed(const Printed& printed) {
  put(printed.uses.size());
  for (const c10::NamedTypePtr& use : printed.uses) put_named_type(use);
  put_text(printed.text);
}

// NOLINTEND(misc-no-recursion)

}  // namespace shipscan::torch_adapter::script
