#include "files/pickle/torch.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include "files/names.hpp"
#include "files/pickle/machine.hpp"
#include "files/pickle/operands.hpp"
#include "files/refusals.hpp"

namespace shipscan::files::pickle {
namespace {

struct StorageClass {
  std::string_view name;
  std::string_view dtype;
  std::uint64_t item_size;
};

constexpr auto kStorageClasses = std::to_array<StorageClass>({
    {"UntypedStorage", "uint8", 1},
    {"FloatStorage", "float32", 4},
    {"DoubleStorage", "float64", 8},
    {"HalfStorage", "float16", 2},
    {"BFloat16Storage", "bfloat16", 2},
    {"LongStorage", "int64", 8},
    {"IntStorage", "int32", 4},
    {"ShortStorage", "int16", 2},
    {"CharStorage", "int8", 1},
    {"ByteStorage", "uint8", 1},
    {"BoolStorage", "bool", 1},
    {"ComplexFloatStorage", "complex64", 8},
    {"ComplexDoubleStorage", "complex128", 16},
    {"QInt8Storage", "qint8", 1},
    {"QUInt8Storage", "quint8", 1},
    {"QInt32Storage", "qint32", 4},
    {"QUInt4x2Storage", "quint4x2", 1},
    {"QUInt2x4Storage", "quint2x4", 1},
});

constexpr std::string_view kRebuild = "torch._utils._rebuild_";
constexpr std::string_view kRebuildSubclass = "torch._tensor._rebuild_from_type";

std::string_view last_name(std::string_view dotted) { return dotted.substr(dotted.rfind('.') + 1); }

// The newer dtypes say their width: "uint16", "float8_e4m3fn", "complex32".
std::uint64_t item_size_of(std::string_view dtype) {
  for (const auto& [bits, bytes] : {std::pair{"16", 2U}, {"32", 4U}, {"64", 8U}}) {
    if (dtype.ends_with(bits)) return bytes;
  }
  return 1;
}

// In a torch.package, Python numbers its storages, and TorchScript calls the same ones "3.storage".
std::string key_of(const Graph& graph, ValueId key) {
  if (graph[key].kind == Kind::integer) return std::to_string(graph[key].number);
  const std::string_view text = graph.text(key);
  return std::string(text.ends_with(".storage") ? text.substr(0, text.rfind('.')) : text);
}

// ("storage", class, key, device, number of elements)
std::optional<StorageId> from_persistent_id(const Graph& graph, ValueId id) {
  const ValueId fields = graph.part(id, Role::support);
  if (graph[id].kind != Kind::persistent || graph.text(graph.item(fields, 0)) != "storage") return std::nullopt;
  const auto* known =
      std::ranges::find(kStorageClasses, last_name(graph.text(graph.item(fields, 1))), &StorageClass::name);
  const StorageClass& type = known == kStorageClasses.end() ? kStorageClasses.front() : *known;
  return StorageId{key_of(graph, graph.item(fields, 2)), type.dtype, type.item_size,
                   checked_product(graph[graph.item(fields, 4)].number, type.item_size),
                   printable(graph.text(graph.item(fields, 3)), 32)};
}

// The bytes are a legacy torch.save file, whose fourth pickle is the storage's id.
std::optional<StorageId> from_bytes(const Graph& graph, ValueId bytes) {
  const std::string head = first_bytes_of(graph, bytes);
  const MemorySource source(head);
  Stream stream(source);
  Graph inner;
  Machine machine(stream, inner);
  try {
    for (int header = 0; header < 3; ++header) machine.load();
    std::optional<StorageId> storage = from_persistent_id(inner, machine.load());
    if (storage) storage->content = content_of(graph, bytes);
    return storage;
  } catch (const Unreadable&) {
    return std::nullopt;  // Then they are just bytes.
  }
}

struct Call {
  std::string_view function;  // What follows "_rebuild_".
  ValueId arguments = kNothing;
};

// A subclass, or a tensor with attributes, wraps the call: (function, class, arguments, attributes).
Call rebuild_call(const Graph& graph, ValueId id) {
  Call call{graph.callee(id), graph.part(id, Role::arguments)};
  if (call.function.starts_with(kRebuildSubclass)) call = {graph.text(graph.argument(id, 0)), graph.argument(id, 2)};
  if (!call.function.starts_with(kRebuild)) return {};
  call.function.remove_prefix(kRebuild.size());
  return call;
}

// An expanded tensor has more elements than it has data.
std::uint64_t elements_shown(std::span<const std::uint64_t> shape, std::span<const std::uint64_t> strides) {
  std::vector<std::uint64_t> distinct;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (i >= strides.size() || strides[i] != 0 || shape[i] == 0) distinct.push_back(shape[i]);
  }
  return element_count(distinct);
}

}  // namespace

std::optional<StorageId> storage_id(const Graph& graph, ValueId id) {
  if (graph.callee(id) == "torch.storage._load_from_bytes") return from_bytes(graph, graph.argument(id, 0));
  return from_persistent_id(graph, id);
}

View make_view(StorageId storage, std::span<const std::uint64_t> shape, std::span<const std::uint64_t> strides) {
  const std::uint64_t bytes = checked_product(elements_shown(shape, strides), storage.item_size);
  std::string detail = array_detail(storage.dtype, shape) + (storage.device == "cpu" ? "" : " on " + storage.device);
  return {std::move(storage), bytes, std::move(detail)};
}

// (storage, offset, shape, strides, ...), and in the third version a dtype in seventh place.
std::optional<View> view_of(const Graph& graph, ValueId id) {
  const Call call = rebuild_call(graph, id);
  if (!call.function.starts_with("tensor") && call.function != "qtensor") return std::nullopt;
  std::optional<StorageId> storage = storage_id(graph, graph.item(call.arguments, 0));
  const auto shape = graph.sizes(graph.item(call.arguments, 2));
  const auto strides = graph.sizes(graph.item(call.arguments, 3));
  if (!storage || !shape || !strides) return std::nullopt;
  if (call.function == "tensor_v3") {
    storage->dtype = last_name(graph.text(graph.item(call.arguments, 6)));
    storage->item_size = item_size_of(storage->dtype);
  }
  return make_view(*std::move(storage), *shape, *strides);
}

std::string_view tensor_type(const Graph& graph, ValueId id) {
  const std::string_view callee = graph.callee(id);
  if (callee.starts_with(kRebuildSubclass) && graph[graph.argument(id, 1)].kind == Kind::global) {
    return graph.text(graph.argument(id, 1));
  }
  const Call call = rebuild_call(graph, id);
  if (call.function.empty()) return {};
  return call.function.starts_with("parameter") ? "torch.nn.Parameter" : "torch.Tensor";
}

Array tensor_array(const Graph& graph, ValueId id) {
  if (rebuild_call(graph, id).function.starts_with("parameter")) id = graph.argument(id, 0);
  if (std::optional<View> view = view_of(graph, id)) return {std::move(view->detail)};
  const Call call = rebuild_call(graph, id);
  if (call.function.starts_with("meta_tensor")) {  // (dtype, shape, ...)
    const auto shape = graph.sizes(graph.item(call.arguments, 1));
    if (shape) return {array_detail(last_name(graph.text(graph.item(call.arguments, 0))), *shape) + " on meta"};
  }
  return {call.function == "sparse_tensor" ? "sparse" : call.function == "nested_tensor" ? "nested" : ""};
}

}  // namespace shipscan::files::pickle
