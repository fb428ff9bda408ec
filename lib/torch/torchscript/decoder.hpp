// Rebuilds the values that encoder.hpp wrote.
#pragma once

#include <ATen/core/ivalue.h>

#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "torch/numbers.hpp"
#include "torch/torchscript/format.hpp"
#include "torch/torchscript/linker.hpp"

namespace shipscan::torch_adapter::script {

/// One serves all values of a payload.
class Decoder {
 public:
  /// Throws if code does not compile here, or if a custom class is missing or throws. It is of no use after that.
  [[nodiscard]] c10::IValue decode(const Encoded& encoded);

 private:
  template <typename T>
  T get() {
    T plain{};
    std::memcpy(static_cast<void*>(&plain), take(sizeof(T)).data(), sizeof(T));
    return plain;
  }
  std::string_view take(std::size_t size);
  std::string_view get_text() { return take(get<std::size_t>()); }

  c10::IValue get_value();
  std::vector<c10::IValue> get_elements();
  c10::IValue get_enumerator();
  void define_list(c10::IValue& value);
  void define_dict(c10::IValue& value);
  void define_object(c10::IValue& value);
  void define_custom_object(c10::IValue& value);
  c10::IValue get_numbered(void (Decoder::*define)(c10::IValue& value));

  c10::TypePtr get_type();
  std::string get_type_name();
  std::vector<std::string> get_type_names();

  const Encoded* encoded_ = nullptr;
  std::string_view rest_;
  std::size_t next_tensor_ = 0;
  std::size_t next_custom_object_ = 0;

  Linker linker_;
  std::unordered_map<Number, c10::IValue> values_;
  std::unordered_map<Number, std::string> type_names_;
};

}  // namespace shipscan::torch_adapter::script
