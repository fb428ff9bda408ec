#include "files/pickle/numpy.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>

#include "files/names.hpp"
#include "files/pickle/operands.hpp"
#include "files/refusals.hpp"

namespace shipscan::files::pickle {
namespace {

struct Dtype {
  std::string name;
  std::uint64_t item_size = 0;
  bool holds_objects = false;
};

// The modules moved from numpy.core to numpy._core in NumPy 2.
bool calls_numpy(const Graph& graph, ValueId id, std::string_view function) {
  const std::string_view callee = graph.callee(id);
  return callee.starts_with("numpy.") && callee.ends_with(function);
}

// dtype("f4"), with the state (version, byte order, subarray, names, fields, item size, alignment, flags).
std::optional<Dtype> dtype_of(const Graph& graph, ValueId id) {
  if (calls_numpy(graph, id, "._convert_to_stringdtype_kwargs")) return Dtype{"StringDType", 0, true};
  const std::string_view code = graph.text(graph.argument(id, 0));
  if (graph.callee(id) != "numpy.dtype" || code.empty()) return std::nullopt;
  const ValueId state = graph.part(id, Role::state);
  const bool has_fields = graph[graph.item(state, 3)].kind == Kind::tuple;
  Dtype dtype{has_fields ? "record" : numpy_dtype_name(code)};
  dtype.item_size = graph[graph.item(state, 5)].number;
  if (static_cast<std::int64_t>(dtype.item_size) <= 0) {
    dtype.item_size = 0;
    std::from_chars(code.data() + 1, code.data() + code.size(), dtype.item_size);
  }
  dtype.holds_objects = code.front() == 'O' || (graph[graph.item(state, 7)].number & 1U) != 0;
  return dtype;
}

std::string detail_of(const Graph& graph, ValueId dtype_id, ValueId shape_id) {
  const std::optional<Dtype> dtype = dtype_of(graph, dtype_id);
  const auto shape = graph.sizes(shape_id);
  return shape ? array_detail(dtype ? dtype->name : "", *shape) : "";
}

// dill wraps NumPy's own call: (function, arguments, state, attributes).
bool is_dill_array(const Graph& graph, ValueId id) { return graph.callee(id).ends_with("dill._create_array"); }

// The state is (version, shape, dtype, order, content).
Array reconstructed(const Graph& graph, ValueId id) {
  const ValueId state = is_dill_array(graph, id) ? graph.argument(id, 2) : graph.part(id, Role::state);
  const ValueId content = graph.item(state, 4);
  return {detail_of(graph, graph.item(state, 2), graph.item(state, 1)), content_of(graph, content),
          graph[content].kind == Kind::list ? content : kNothing};
}

// Protocols 0 and 1 make an instance through copyreg. scikit-learn once had a copy of joblib, under its own name.
std::string_view joblib_class(const Graph& graph, ValueId id) {
  std::string_view name = graph.callee(id);
  if (name == "copyreg._reconstructor") name = graph.text(graph.argument(id, 0));
  if (!name.ends_with("ArrayWrapper") || name.find("joblib.numpy_pickle") == std::string_view::npos) return {};
  return name.substr(name.rfind('.') + 1);
}

// The pickle has only the name of the array's file. If that is compressed, it has the array's state too.
Array old_joblib_array(const Graph& graph, ValueId id) {
  const ValueId attributes = graph.part(id, Role::state);
  const ValueId state = graph.entry(attributes, "state");
  const std::string detail = detail_of(graph, graph.item(state, 2), graph.item(state, 1));
  return {detail + (detail.empty() ? "" : " ") + "in the file " +
          printable(graph.text(graph.entry(attributes, "filename")))};
}

}  // namespace

bool is_numpy_scalar(const Graph& graph, ValueId id) { return calls_numpy(graph, id, "multiarray.scalar"); }

bool is_joblib_array(const Graph& graph, ValueId id) { return joblib_class(graph, id) == "NumpyArrayWrapper"; }

bool is_old_joblib_array(const Graph& graph, ValueId id) {
  const std::string_view name = joblib_class(graph, id);
  return name == "NDArrayWrapper" || name == "ZNDArrayWrapper";
}

std::string_view numpy_type(const Graph& graph, ValueId id) {
  ValueId type = kNothing;
  if (is_joblib_array(graph, id) || is_old_joblib_array(graph, id)) {
    type = graph.entry(graph.part(id, Role::state), "subclass");
  } else if (calls_numpy(graph, id, "multiarray._reconstruct")) {
    type = graph.argument(id, 0);
  } else if (is_dill_array(graph, id)) {
    type = graph.item(graph.argument(id, 1), 0);
  } else if (calls_numpy(graph, id, "._mareconstruct")) {
    return "numpy.ma.MaskedArray";
  } else if (is_numpy_scalar(graph, id)) {
    return "numpy.generic";
  } else if (!calls_numpy(graph, id, "numeric._frombuffer")) {
    return {};
  }
  return graph[type].kind == Kind::global ? graph.text(type) : "numpy.ndarray";
}

Array numpy_array(const Graph& graph, ValueId id) {
  if (is_old_joblib_array(graph, id)) return old_joblib_array(graph, id);
  if (is_joblib_array(graph, id)) {
    const ValueId state = graph.part(id, Role::state);
    const ValueId data = graph.part(id, Role::data);
    return {detail_of(graph, graph.entry(state, "dtype"), graph.entry(state, "shape")), content_of(graph, data),
            reconstructed(graph, data).elements};
  }
  if (calls_numpy(graph, id, "numeric._frombuffer")) {
    return {detail_of(graph, graph.argument(id, 1), graph.argument(id, 2)), content_of(graph, graph.argument(id, 0))};
  }
  if (is_numpy_scalar(graph, id)) return {dtype_of(graph, graph.argument(id, 0)).value_or(Dtype{}).name};
  return reconstructed(graph, id);
}

JoblibLayout joblib_layout(const Graph& graph, ValueId wrapper) {
  const ValueId state = graph.part(wrapper, Role::state);
  const std::optional<Dtype> dtype = dtype_of(graph, graph.entry(state, "dtype"));
  const auto shape = graph.sizes(graph.entry(state, "shape"));
  if (!shape) throw Damaged("a joblib array has no valid shape");
  if (!dtype) throw Unsupported("a joblib array has a dtype whose size is not known");
  if (dtype->holds_objects) return {.pickled = true};
  return {.padded = graph[graph.entry(state, "numpy_array_alignment_bytes")].kind == Kind::integer,
          .bytes = checked_product(element_count(*shape), dtype->item_size)};
}

}  // namespace shipscan::files::pickle
