#include "files/pickle/classes.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include "files/pickle/numpy.hpp"
#include "files/pickle/torch.hpp"

namespace shipscan::files::pickle {
namespace {

constexpr auto kKindNames =
    std::to_array<std::string_view>({"None", "bool", "int", "float", "str", "bytes", "global", "tuple", "list", "dict",
                                     "set", "object", "persistent id"});

// Functions whose first argument is the class that they make.
constexpr auto kFactories = std::to_array<std::string_view>(
    {"copyreg._reconstructor", "copyreg.__newobj__", "copyreg.__newobj_ex__", "pandas.core.indexes.base._new_Index",
     "sklearn.neighbors._kd_tree.newObj", "sklearn.neighbors._ball_tree.newObj"});

// Functions that make one type, by the end of their names.
constexpr auto kMakers = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"_codecs.encode", "bytes"},
    {"array._array_reconstructor", "array.array"},
    {"cloudpickle._make_function", "function"},
    {"cloudpickle._make_skeleton_class", "class"},
    {"cloudpickle._make_cell", "cell"},
    {"dill._create_function", "function"},
    {"dill._create_type", "class"},
    {"torch.jit._pickle.build_tensorlist", "list"},
    {"torch.jit._pickle.build_intlist", "list"},
    {"torch.jit._pickle.build_doublelist", "list"},
    {"torch.jit._pickle.build_boollist", "list"},
    {"torch.storage._load_from_bytes", "torch.Storage"},
});

constexpr auto kLibraries = std::to_array<std::string_view>({"numpy.", "pandas.", "pyarrow.", "scipy."});

std::string_view kind_name(const Value& value) { return kKindNames.at(static_cast<std::size_t>(value.kind)); }

std::string_view class_name(const Graph& graph, ValueId id) {
  constexpr std::string_view kBuiltins = "builtins.";
  const std::string_view callee = graph.callee(id);
  if (callee == "torch.jit._pickle.restore_type_tag") return kind_name(graph[graph.argument(id, 0)]);
  for (const auto& [maker, made] : kMakers) {
    if (callee.ends_with(maker)) return made;
  }
  ValueId type = std::ranges::count(kFactories, callee) != 0 ? graph.argument(id, 0) : graph.part(id, Role::callable);
  // The legacy torch.save writes a module's class with its source: ("module", class, file, source).
  if (graph[type].kind == Kind::persistent) type = graph.item(graph.part(type, Role::support), 1);
  // cloudpickle and dill write a class by value, as a call with (metaclass, name, ...).
  const bool by_value =
      graph.callee(type).ends_with("._make_skeleton_class") || graph.callee(type).ends_with("._create_type");
  if (!by_value && graph[type].kind != Kind::global) return "object";
  const std::string_view name = graph.text(by_value ? graph.argument(type, 1) : type);
  return name.starts_with(kBuiltins) ? name.substr(kBuiltins.size()) : name;
}

}  // namespace

std::string_view type_name(const Graph& graph, ValueId id) {
  const Value& value = graph[id];
  if (value.kind == Kind::persistent && storage_id(graph, id)) return "torch.Storage";
  if (value.kind != Kind::object) return kind_name(value);
  if (const std::string_view name = tensor_type(graph, id); !name.empty()) return name;
  if (const std::string_view name = numpy_type(graph, id); !name.empty()) return name;
  return class_name(graph, id);
}

bool is_library_type(std::string_view name) {
  return std::ranges::any_of(kLibraries, [name](std::string_view library) { return name.starts_with(library); });
}

bool is_array(const Graph& graph, ValueId id) {
  if (graph[id].kind != Kind::object || is_numpy_scalar(graph, id)) return false;
  return !tensor_type(graph, id).empty() || !numpy_type(graph, id).empty();
}

bool is_module(const Graph& graph, ValueId id) {
  return graph.callee(id).starts_with("__torch__.") || graph.entry(graph.part(id, Role::state), "_modules") != kNothing;
}

bool is_trivial(const Graph& graph, ValueId id) {
  constexpr std::uint64_t kShort = 256;
  return graph[id].kind <= Kind::global && graph[id].bytes <= kShort;
}

bool is_empty_container(const Graph& graph, ValueId id) {
  const Value& value = graph[id];
  const bool plain = value.kind >= Kind::tuple && value.kind <= Kind::set;
  if (plain || graph.callee(id) == "collections.OrderedDict") return value.elements == 0;
  return graph.callee(id) == "builtins.set" && graph[graph.argument(id, 0)].elements == 0;
}

}  // namespace shipscan::files::pickle
