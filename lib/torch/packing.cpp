// Writes and reads the adapted types. adapter.cpp and tensors.cpp record the same bytes.
#include <ATen/SparseTensorImpl.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/ops/_sparse_coo_tensor_unsafe.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_strided.h>
#include <ATen/ops/from_blob.h>
#include <torch/csrc/autograd/variable.h>

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <utility>
#include <vector>

#include "native/pack/reader.hpp"
#include "native/pack/writer.hpp"
#include "torch/adapted_types.hpp"
#include "torch/tensor_format.hpp"

namespace shipscan::torch_adapter {
namespace {

using native::Reader;
using native::Writer;

abi::Range range_of(const c10::Storage& storage) {
  const abi::Address begin = abi::address_of(storage.data());
  return {begin, begin + storage.nbytes()};
}

at::Tensor tensor_on(c10::Storage storage, at::ScalarType dtype) {
  const c10::DispatchKey key = at::TensorOptions(storage.device()).dtype(dtype).computeDispatchKey();
  return at::detail::make_tensor<c10::TensorImpl>(std::move(storage), c10::DispatchKeySet(key),
                                                  c10::scalarTypeToTypeMeta(dtype));
}

// Numbers are given at the first mention, which for an optimizer's key may come before the tensor itself.
class Numbers {
 public:
  Number mention(const void* identity) {
    return numbers_.try_emplace(identity, static_cast<Number>(numbers_.size() + 1), false).first->second.first;
  }

  Number define(const void* identity) {
    const Number number = mention(identity);
    return std::exchange(numbers_.at(identity).second, true) ? number : number | kDefinition;
  }

 private:
  std::unordered_map<const void*, std::pair<Number, bool>> numbers_;
};

class TorchWriter : public native::AdapterWriter {
 public:
  void write(const native::shape::Adapted& type, const void* object, Writer& writer) override {
    switch (static_cast<Adapted>(type.type_index)) {
      case Adapted::tensor_dict:
        return write_dict(*static_cast<const TensorDict*>(object), type, writer);
      case Adapted::module_dict:
        return write_dict(*static_cast<const ModuleDict*>(object), type, writer);
      case Adapted::state_map:
        writer.sink().put(static_cast<const StateMap*>(object)->size());
        for (const auto& [parameter, state] : *static_cast<const StateMap*>(object)) {
          writer.sink().put(tensors_.mention(parameter));
          writer.part(type.arguments[1]->get(), &state);
        }
        return;
      default:
        return write_tensor(*static_cast<const at::TensorBase*>(object), writer);
    }
  }

 private:
  static void write_text(const std::string& text, Writer& writer) {
    writer.sink().put(text.size());
    writer.sink().append(text.data(), text.size());
  }

  template <typename Dict>
  static void write_dict(const Dict& dict, const native::shape::Adapted& type, Writer& writer) {
    write_text(dict.key_description(), writer);
    writer.sink().put(dict.size());
    for (const auto& item : dict) {
      write_text(item.key(), writer);
      writer.part(type.arguments[1]->get(), &item.value());
    }
  }

  void write_tensor(const at::TensorBase& first, Writer& writer) {
    for (const at::TensorBase* tensor = &first; tensor != nullptr;) {
      const Number number = tensor->defined() ? tensors_.define(tensor->unsafeGetTensorImpl()) : 0;
      writer.sink().put(number);
      if ((number & kDefinition) == 0) return;
      const torch::autograd::AutogradMeta* meta = torch::autograd::impl::get_autograd_meta(*tensor);
      const bool has_grad = meta != nullptr && meta->grad_.defined();
      const unsigned flags = (meta != nullptr && meta->requires_grad_ ? TensorHeader::kRequiresGrad : 0U) |
                             (has_grad ? TensorHeader::kHasGrad : 0U);
      if (tensor->is_sparse()) {
        const auto& sparse = *static_cast<const at::SparseTensorImpl*>(tensor->unsafeGetTensorImpl());
        write_shape(*tensor, flags | TensorHeader::kSparse | (sparse.coalesced() ? TensorHeader::kCoalesced : 0U), 0,
                    writer);
        write_dense(sparse.indices(), 0, writer);
        write_dense(sparse.values(), 0, writer);
      } else {
        write_dense(*tensor, flags, writer);
      }
      tensor = has_grad ? &meta->grad_ : nullptr;
      if (has_grad) writer.owned({abi::address_of(tensor), abi::address_of(tensor + 1)});
    }
  }

  static void write_shape(const at::TensorBase& tensor, unsigned flags, Number storage, Writer& writer) {
    const bool dense = !tensor.is_sparse();
    flags |= (tensor.is_conj() ? TensorHeader::kConjugated : 0U) | (tensor.is_neg() ? TensorHeader::kNegated : 0U);
    writer.sink().put(TensorHeader{static_cast<std::int8_t>(tensor.scalar_type()),
                                   static_cast<std::int8_t>(tensor.device().type()), tensor.device().index(),
                                   static_cast<std::uint8_t>(flags), static_cast<std::uint32_t>(tensor.dim()),
                                   dense ? tensor.storage_offset() : 0, storage});
    for (std::int64_t i = 0; i < tensor.dim(); ++i) {
      writer.sink().put(tensor.size(i));
      writer.sink().put(dense ? tensor.stride(i) : 0);
    }
  }

  void write_dense(const at::TensorBase& tensor, unsigned flags, Writer& writer) {
    if (tensor.is_meta()) return write_shape(tensor, flags, 0, writer);
    const c10::Storage& storage = tensor.storage();
    const Number number = storages_.define(storage.unsafeGetStorageImpl());
    write_shape(tensor, flags | (is_borrowed(storage) ? TensorHeader::kBorrowed : 0U), number, writer);
    if ((number & kDefinition) == 0) return;
    writer.sink().put(storage.nbytes());
    if (storage.nbytes() == 0) return;
    if (is_borrowed(storage)) return writer.pointer(range_of(storage).begin);
    if (!storage.device().is_cpu()) return write_from_device(storage, writer);
    writer.owned(range_of(storage));
    writer.sink().append(storage.data(), storage.nbytes());
  }

  static void write_from_device(const c10::Storage& storage, Writer& writer) {
    constexpr std::int64_t kPiece = std::int64_t{64} << 20U;
    const auto size = static_cast<std::int64_t>(storage.nbytes());
    const at::Tensor bytes = tensor_on(storage, at::kByte);
    bytes.unsafeGetTensorImpl()->set_sizes_contiguous({size});
    for (std::int64_t done = 0; done < size; done += kPiece) {
      const at::Tensor piece = bytes.narrow(0, done, std::min(kPiece, size - done)).cpu();
      writer.sink().append(piece.const_data_ptr(), piece.nbytes());
    }
  }

  Numbers tensors_;
  Numbers storages_;
};

class TorchReader : public native::AdapterReader {
 public:
  void read(const native::shape::Adapted& type, void* object, Reader& reader) override {
    switch (static_cast<Adapted>(type.type_index)) {
      case Adapted::tensor_dict:
        return read_dict<TensorDict>(object, type, reader);
      case Adapted::module_dict:
        return read_dict<ModuleDict>(object, type, reader);
      case Adapted::state_map: {
        auto* map = new (object) StateMap;
        for (auto left = reader.source().get<std::uint64_t>(); left > 0; --left) {
          State& state = states_.emplace_back(State{map, reader.source().get<Number>(), nullptr});
          reader.part(type.arguments[1]->get(), static_cast<void*>(&state.value));
        }
        return;
      }
      default:
        return read_tensor(*new (object) at::Tensor, reader);
    }
  }

  void finish() override {
    for (Borrowed& borrowed : borrowed_) {
      const auto release = [](void* arena) { delete static_cast<std::shared_ptr<native::Arena>*>(arena); };
      borrowed.storage.set_data_ptr_noswap(
          {abi::storage_at(borrowed.data), new std::shared_ptr(borrowed.arena), release, at::kCPU});
    }
    // The state of a parameter that was not shipped has no key here.
    for (State& state : states_) {
      const auto parameter = tensors_.find(state.parameter);
      if (parameter != tensors_.end())
        state.map->emplace(parameter->second.unsafeGetTensorImpl(), std::move(state.value));
    }
  }

 private:
  struct State {
    StateMap* map;
    Number parameter;
    std::unique_ptr<torch::optim::OptimizerParamState> value;
  };
  struct Borrowed {
    c10::Storage storage;
    abi::Address data;
    std::shared_ptr<native::Arena> arena;
  };
  struct Shape {
    TensorHeader header;
    std::vector<std::int64_t> sizes{};
    std::vector<std::int64_t> strides{};

    [[nodiscard]] bool has(unsigned flag) const { return (header.flags & flag) != 0; }
  };

  static std::string read_text(Reader& reader) {
    return std::string(reader.source().text(reader.source().get<std::uint64_t>()));
  }

  template <typename Dict>
  static void read_dict(void* object, const native::shape::Adapted& type, Reader& reader) {
    Dict& dict = *new (object) Dict(read_text(reader));
    const auto count = reader.source().get<std::uint64_t>();
    dict.reserve(count);  // So that no value moves before it has been read.
    for (std::uint64_t i = 0; i < count; ++i) {
      reader.part(type.arguments[1]->get(), static_cast<void*>(&dict.insert(read_text(reader), {})));
    }
  }

  static Shape read_shape(Reader& reader) {
    Shape shape{reader.source().get<TensorHeader>()};
    for (std::uint32_t i = 0; i < shape.header.rank; ++i) {
      shape.sizes.push_back(reader.source().get<std::int64_t>());
      shape.strides.push_back(reader.source().get<std::int64_t>());
    }
    return shape;
  }

  void read_tensor(at::Tensor& first, Reader& reader) {
    for (at::Tensor* tensor = &first; tensor != nullptr;) {
      const auto number = reader.source().get<Number>();
      if ((number & kDefinition) == 0) {
        if (number != 0) *tensor = tensors_.at(number);
        return;
      }
      const Shape shape = read_shape(reader);
      *tensor = shape.has(TensorHeader::kSparse) ? read_sparse(shape, reader) : read_dense(shape, reader);
      if (shape.has(TensorHeader::kRequiresGrad)) tensor->set_requires_grad(true);
      tensors_.emplace(number & ~kDefinition, *tensor);
      tensor = shape.has(TensorHeader::kHasGrad) ? &tensor->mutable_grad() : nullptr;
      if (tensor != nullptr) reader.owned({abi::address_of(tensor), abi::address_of(tensor + 1)});
    }
  }

  at::Tensor read_sparse(const Shape& shape, Reader& reader) {
    const at::Tensor indices = read_dense(read_shape(reader), reader);
    const at::Tensor values = read_dense(read_shape(reader), reader);
    return at::_sparse_coo_tensor_unsafe(indices, values, shape.sizes, values.options().layout(at::kSparse),
                                         shape.has(TensorHeader::kCoalesced));
  }

  at::Tensor read_dense(const Shape& shape, Reader& reader) {
    const auto dtype = static_cast<at::ScalarType>(shape.header.dtype);
    const Number number = shape.header.storage;
    if (number == 0) return at::empty_strided(shape.sizes, shape.strides, at::TensorOptions(at::kMeta).dtype(dtype));
    if ((number & kDefinition) != 0) storages_.emplace(number & ~kDefinition, read_storage(shape, reader));
    at::Tensor tensor = tensor_on(storages_.at(number & ~kDefinition), dtype);
    tensor.unsafeGetTensorImpl()->set_sizes_and_strides(shape.sizes, shape.strides, std::int64_t{shape.header.offset});
    tensor._set_conj(shape.has(TensorHeader::kConjugated));
    tensor._set_neg(shape.has(TensorHeader::kNegated));
    return tensor;
  }

  static at::Device device_of(const TensorHeader& header, const Reader& reader) {
    const at::Device sent(static_cast<at::DeviceType>(header.device_type), header.device_index);
    if (!sent.is_cuda()) return sent;
    const at::Device own(at::kCUDA, static_cast<at::DeviceIndex>(reader.gpu().value_or(sent.index())));
    if (own.index() >= at::detail::getCUDAHooks().deviceCount()) {
      native::reject_payload("the payload holds a tensor for " + own.str() + ", and this process has no such GPU");
    }
    return own;
  }

  c10::Storage read_storage(const Shape& shape, Reader& reader) {
    const auto size = reader.source().get<std::int64_t>();
    if (shape.has(TensorHeader::kBorrowed)) {
      const c10::Storage storage(c10::Storage::use_byte_size_t(), static_cast<std::size_t>(size), {nullptr, at::kCPU});
      reader.pointer(abi::address_of(&borrowed_.emplace_back(Borrowed{storage, 0, reader.arena()}).data));
      return storage;
    }
    const at::Tensor bytes = at::empty({size}, at::TensorOptions(device_of(shape.header, reader)).dtype(at::kByte));
    if (size > 0 && bytes.is_cpu()) {
      reader.owned(range_of(bytes.storage()));
      reader.source().copy(bytes.mutable_data_ptr(), bytes.nbytes());
    } else if (size > 0) {
      bytes.copy_(
          at::from_blob(abi::storage_at(abi::address_of(reader.source().take(bytes.nbytes()))), {size}, at::kByte));
    }
    return bytes.storage();
  }

  std::unordered_map<Number, at::Tensor> tensors_;
  std::unordered_map<Number, c10::Storage> storages_;
  std::deque<State> states_;
  std::deque<Borrowed> borrowed_;
};

}  // namespace

std::unique_ptr<native::AdapterWriter> make_writer() { return std::make_unique<TorchWriter>(); }
std::unique_ptr<native::AdapterReader> make_reader() { return std::make_unique<TorchReader>(); }

void destroy(std::size_t type_index, void* object) {
  switch (static_cast<Adapted>(type_index)) {
    case Adapted::tensor_dict:
      return std::destroy_at(static_cast<TensorDict*>(object));
    case Adapted::module_dict:
      return std::destroy_at(static_cast<ModuleDict*>(object));
    case Adapted::state_map:
      return std::destroy_at(static_cast<StateMap*>(object));
    default:
      return std::destroy_at(static_cast<at::TensorBase*>(object));
  }
}

}  // namespace shipscan::torch_adapter
