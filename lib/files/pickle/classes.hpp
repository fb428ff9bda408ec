// What a pickled value is, as far as its names tell.
#pragma once

#include <string_view>

#include "files/pickle/graph.hpp"

namespace shipscan::files::pickle {

/// As people write it: "dict", "collections.OrderedDict", "torch.Tensor".
[[nodiscard]] std::string_view type_name(const Graph& graph, ValueId id);

/// Whether the members of this type are internals, which paths leave out.
[[nodiscard]] bool is_library_type(std::string_view name);

[[nodiscard]] bool is_array(const Graph& graph, ValueId id);

/// A torch.nn.Module, or a TorchScript one.
[[nodiscard]] bool is_module(const Graph& graph, ValueId id);

/// A number, a name or a short string.
[[nodiscard]] bool is_trivial(const Graph& graph, ValueId id);

[[nodiscard]] bool is_empty_container(const Graph& graph, ValueId id);

}  // namespace shipscan::files::pickle
