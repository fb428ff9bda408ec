// Rebuilds the adapted types from what writer.cpp wrote, and destroys them.
#include "native/pack/reader.hpp"

#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/ops/_sparse_coo_tensor_unsafe.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_strided.h>
#include <ATen/ops/from_blob.h>
#include <torch/csrc/jit/api/module.h>

#include <deque>
#include <exception>
#include <new>
#include <unordered_map>
#include <utility>
#include <vector>

#include "torch/adapted_types.hpp"
#include "torch/tensor_format.hpp"
#include "torch/torchscript/decoder.hpp"
#include "torch/torchscript/holders.hpp"

namespace shipscan::torch_adapter {
namespace {

using native::Reader;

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
      case Adapted::script_module:
      case Adapted::script_object:
      case Adapted::script_value:
        return read_script(static_cast<Adapted>(type.type_index), object, reader);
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
    decode_scripts();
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
  struct Script {
    Adapted type;
    void* holder;
    script::Encoded encoded;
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

  void read_script(Adapted type, void* holder, Reader& reader) {
    script::construct(type, holder);
    script::Encoded& encoded = scripts_.emplace_back(Script{type, holder, {read_text(reader)}}).encoded;
    encoded.tensors.resize(reader.source().get<std::uint64_t>());
    for (at::Tensor& tensor : encoded.tensors) read_tensor(tensor, reader);
  }

  // Last, since the compiler and a custom class may read the tensors' data.
  void decode_scripts() {
    if (scripts_.empty()) return;
    try {
      script::Decoder decoder;
      for (const Script& each : scripts_) script::assign(each.type, each.holder, decoder.decode(each.encoded));
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      native::reject_payload(std::string("a TorchScript value cannot be rebuilt here: ") + error.what());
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
    if (shape.has(TensorHeader::kWrappedNumber)) tensor.unsafeGetTensorImpl()->set_wrapped_number(true);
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
  std::deque<Script> scripts_;
};

}  // namespace

std::unique_ptr<native::AdapterReader> make_reader() { return std::make_unique<TorchReader>(); }

void destroy(std::size_t type_index, void* object) {
  switch (static_cast<Adapted>(type_index)) {
    case Adapted::tensor_dict:
      return std::destroy_at(static_cast<TensorDict*>(object));
    case Adapted::module_dict:
      return std::destroy_at(static_cast<ModuleDict*>(object));
    case Adapted::state_map:
      return std::destroy_at(static_cast<StateMap*>(object));
    case Adapted::script_module:
      return std::destroy_at(static_cast<torch::jit::Module*>(object));
    case Adapted::script_object:
      return std::destroy_at(static_cast<torch::jit::Object*>(object));
    case Adapted::script_value:
      return std::destroy_at(static_cast<c10::IValue*>(object));
    default:
      return std::destroy_at(static_cast<at::TensorBase*>(object));
  }
}

}  // namespace shipscan::torch_adapter
