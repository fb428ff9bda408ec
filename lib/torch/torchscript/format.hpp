// How a TorchScript value is packed: a string of tags and their contents, with its tensors kept apart. They are shipped
// like any other tensor, which Module::save() would not allow: it copies them, and drops gradients and sharing.
//
// Objects, lists, dicts and named types are numbered as tensors are, and defined at their first mention. A
// definition's size does not depend on what came before it, since an inspection and pack() go in different orders.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>

#include <cstdint>
#include <string>
#include <vector>

namespace shipscan::torch_adapter::script {

enum class Tag : std::uint8_t {
  none,
  boolean,
  integer,
  real,
  complex,
  string,
  device,
  tensor,
  tuple,
  named_tuple,
  enumerator,
  list,
  dict,
  object,
  custom_object,  ///< Of a class bound with torch::class_, which goes through its def_pickle().
};

/// In source text, a named type is its place in the text's list of types, between two of these. The receiver fills the
/// names in, since types from different compilation units may have the same one.
inline constexpr char kTypeMark = '\x01';

struct Encoded {
  std::string bytes{};
  std::vector<at::Tensor> tensors{};

  /// Not shipped. A trial decoding takes these in turn, so that an inspection constructs none of the user's objects.
  std::vector<c10::IValue> custom_objects{};
};

}  // namespace shipscan::torch_adapter::script
