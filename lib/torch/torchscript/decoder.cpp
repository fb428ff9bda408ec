#include "torch/torchscript/decoder.hpp"

#include <ATen/core/custom_class.h>
#include <ATen/core/enum_type.h>
#include <ATen/core/function.h>

#include <stdexcept>
#include <utility>

namespace shipscan::torch_adapter::script {

c10::IValue Decoder::decode(const Encoded& encoded) {
  encoded_ = &encoded;
  rest_ = encoded.bytes;
  next_tensor_ = 0;
  next_custom_object_ = 0;
  return get_value();
}

std::string_view Decoder::take(std::size_t size) {
  const std::string_view taken = rest_.substr(0, size);
  rest_ = rest_.substr(size);  // Throws past the end.
  return taken;
}

// NOLINTBEGIN(misc-no-recursion): the encoder caps the depth

c10::IValue Decoder::get_value() {
  switch (get<Tag>()) {
    case Tag::none:
      return {};
    case Tag::boolean:
      return get<bool>();
    case Tag::integer:
      return get<std::int64_t>();
    case Tag::real:
      return get<double>();
    case Tag::complex:
      return get<c10::complex<double>>();
    case Tag::string:
      return std::string(get_text());
    case Tag::device: {
      const auto type = get<c10::DeviceType>();
      return c10::Device(type, get<c10::DeviceIndex>());
    }
    case Tag::tensor:
      return encoded_->tensors.at(next_tensor_++);
    case Tag::tuple:
      return c10::ivalue::Tuple::create(get_elements());
    case Tag::named_tuple: {
      const c10::TypePtr type = get_type();
      return c10::ivalue::Tuple::createNamed(get_elements(), type);
    }
    case Tag::enumerator:
      return get_enumerator();
    case Tag::list:
      return get_numbered(&Decoder::define_list);
    case Tag::dict:
      return get_numbered(&Decoder::define_dict);
    case Tag::object:
      return get_numbered(&Decoder::define_object);
    case Tag::custom_object:
      return get_numbered(&Decoder::define_custom_object);
  }
  throw std::runtime_error("a value has an unknown tag");
}

std::vector<c10::IValue> Decoder::get_elements() {
  std::vector<c10::IValue> values(get<std::size_t>());
  for (c10::IValue& value : values) value = get_value();
  return values;
}

c10::IValue Decoder::get_enumerator() {
  const auto type = get_type()->expect<c10::EnumType>();
  std::string name(get_text());
  return c10::IValue(c10::make_intrusive<c10::ivalue::EnumHolder>(type, std::move(name), get_value()));
}

// Each `define` sets the value before it reads the contents, which may lead back to it.
c10::IValue Decoder::get_numbered(void (Decoder::*define)(c10::IValue& value)) {
  const auto number = get<Number>();
  if ((number & kDefinition) != 0) (this->*define)(values_[number & ~kDefinition]);
  const c10::IValue& value = values_.at(number & ~kDefinition);
  if (value.isNone()) throw std::runtime_error("an object is a constant in its own code");
  return value;
}

void Decoder::define_list(c10::IValue& value) {
  c10::impl::GenericList list(get_type());
  value = list;
  for (c10::IValue& element : get_elements()) list.push_back(std::move(element));
}

void Decoder::define_dict(c10::IValue& value) {
  const c10::TypePtr key_type = get_type();
  const c10::impl::GenericDict dict(key_type, get_type());
  value = dict;
  for (auto left = get<std::size_t>(); left > 0; --left) {
    c10::IValue key = get_value();
    dict.insert(std::move(key), get_value());
  }
}

void Decoder::define_object(c10::IValue& value) {
  const c10::StrongTypePtr type(linker_.unit(), get_type());
  const auto count = get<std::size_t>();
  const auto object = c10::ivalue::Object::create(type, count);
  value = object;
  for (std::size_t slot = 0; slot < count; ++slot) object->setSlot(slot, get_value());
}

void Decoder::define_custom_object(c10::IValue& value) {
  const std::string name(get_text());
  if (!encoded_->custom_objects.empty()) {
    value = encoded_->custom_objects.at(next_custom_object_++);
    get_value();
    return;
  }
  const c10::ClassTypePtr type = torch::getCustomClass(name);
  if (!type) throw std::runtime_error("this process has not registered the class " + name);
  value = c10::ivalue::Object::create(c10::StrongTypePtr(nullptr, type), 1);
  type->getMethod("__setstate__")({value, get_value()});
}

c10::TypePtr Decoder::get_type() {
  const std::vector<std::string> names = get_type_names();
  return linker_.annotated(get_text(), names);
}

std::string Decoder::get_type_name() {
  const auto number = get<Number>();
  if ((number & kDefinition) != 0) {
    const std::string own(get_text());
    const std::vector<c10::IValue> constants = get_elements();
    std::vector<std::string> names = get_type_names();
    names.insert(names.begin(), linker_.claim_name(own));
    linker_.define(get_text(), names, constants);
    type_names_.emplace(number & ~kDefinition, names.front());
  }
  return type_names_.at(number & ~kDefinition);
}

std::vector<std::string> Decoder::get_type_names() {
  std::vector<std::string> names(get<std::size_t>());
  for (std::string& name : names) name = get_type_name();
  return names;
}

// NOLINTEND(misc-no-recursion)

}  // namespace shipscan::torch_adapter::script
