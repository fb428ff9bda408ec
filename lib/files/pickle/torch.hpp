// How PyTorch pickles tensors and storages.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "files/pickle/array.hpp"
#include "files/pickle/graph.hpp"

namespace shipscan::files::pickle {

struct StorageId {
  std::string key;
  std::string_view dtype;
  std::uint64_t item_size = 1;
  std::uint64_t bytes = 0;
  std::string device;
  ValueId content = kNothing;  ///< Set if the pickle holds the storage itself, as one made without torch.save does.
};

/// If `id` is a storage: a persistent id, or a call that loads one from bytes.
[[nodiscard]] std::optional<StorageId> storage_id(const Graph& graph, ValueId id);

/// A dense tensor.
struct View {
  StorageId storage;
  std::uint64_t bytes = 0;  ///< How much of the storage it shows.
  std::string detail;
};

/// A tensor of the storage's dtype.
[[nodiscard]] View make_view(StorageId storage, std::span<const std::uint64_t> shape,
                             std::span<const std::uint64_t> strides);

[[nodiscard]] std::optional<View> view_of(const Graph& graph, ValueId id);

/// The name of the tensor's class; empty if `id` is no tensor.
[[nodiscard]] std::string_view tensor_type(const Graph& graph, ValueId id);

/// For any kind of tensor. The views that it is made of have its data.
[[nodiscard]] Array tensor_array(const Graph& graph, ValueId id);

}  // namespace shipscan::files::pickle
