// Writes TorchScript values in the form of format.hpp. An inspection listens to the same encoding that pack() ships.
#pragma once

#include <ATen/core/ivalue.h>
#include <ATen/core/jit_type.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/labels.hpp"
#include "torch/numbers.hpp"
#include "torch/torchscript/format.hpp"
#include "torch/torchscript/printer.hpp"

namespace shipscan::torch_adapter::script {

/// Hears where each byte and tensor comes from.
class Listener {
 public:
  Listener() = default;
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  virtual ~Listener() = default;

  virtual void enter_attribute(const std::string& /*name*/, std::size_t /*slot*/, const c10::IValue& /*value*/) {}
  virtual void enter_element(std::size_t /*position*/, const c10::IValue& /*value*/) {}
  virtual void enter_code() {}
  virtual void leave() {}

  virtual void add_bytes(std::uint64_t /*bytes*/) {}
  virtual void add_tensor(const at::Tensor& /*tensor*/) {}

  /// The current value is the object, list or dict with this number.
  virtual void identify(Number /*number*/) {}

  /// The current value cannot be shipped, and the encoding is of no use.
  virtual void refuse(const core::Problem& problem) = 0;
};

/// One serves all values of a payload, which must be decoded in the same order.
class Encoder {
 public:
  [[nodiscard]] Encoded encode(const c10::IValue& value, Listener& listener);

 private:
  template <typename T>
  void put(const T& plain) {
    append({reinterpret_cast<const char*>(&plain), sizeof(T)});
  }
  void append(std::string_view bytes);
  void put_text(std::string_view text);

  void put_value(const c10::IValue& value);
  bool put_plain(const c10::IValue& value);
  void put_compound(const c10::IValue& value);
  void put_element(std::size_t position, const c10::IValue& value);
  void put_elements(c10::ArrayRef<c10::IValue> values);
  bool put_identity(Tag tag, const c10::IValue& value);
  void put_dict(const c10::IValue& value);
  void put_object(const c10::IValue& value);
  void put_custom_object(const c10::IValue& value);

  void put_type(const c10::TypePtr& type);
  void put_named_type(const c10::NamedTypePtr& type);
  void put_printed(const Printed& printed);

  Encoded encoded_;
  Listener* listener_ = nullptr;
  int depth_ = 0;
  bool in_code_ = false;

  Numbers values_;
  Numbers types_;
  std::vector<c10::IValue> numbered_;  // Some are temporaries, whose addresses must not be used again.
  std::unordered_map<std::string, std::vector<c10::NamedTypePtr>> types_by_name_;
};

}  // namespace shipscan::torch_adapter::script
