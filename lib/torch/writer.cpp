// Writes the adapted types. adapter.cpp and tensors.cpp record the same bytes, and reader.cpp is the mirror image.
#include "native/pack/writer.hpp"

#include <ATen/SparseTensorImpl.h>
#include <torch/csrc/autograd/variable.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "torch/adapted_types.hpp"
#include "torch/tensor_format.hpp"
#include "torch/torchscript/encoder.hpp"
#include "torch/torchscript/holders.hpp"

namespace shipscan::torch_adapter {
namespace {

using native::Writer;

// The inspection has met no refusal, so only a value that has changed since can cause one.
class ThrowOnRefusal : public script::Listener {
  void refuse(const core::Problem& problem) override { throw std::runtime_error("shipscan: " + problem.message); }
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
      case Adapted::script_module:
      case Adapted::script_object:
      case Adapted::script_value:
        return write_script(script::value_in(static_cast<Adapted>(type.type_index), object), writer);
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

  void write_script(const c10::IValue& value, Writer& writer) {
    ThrowOnRefusal listener;
    const script::Encoded encoded = encoder_.encode(value, listener);
    write_text(encoded.bytes, writer);
    writer.sink().put(encoded.tensors.size());
    for (const at::Tensor& tensor : encoded.tensors) write_tensor(script_tensors_.emplace_back(tensor), writer);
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
    if (tensor.unsafeGetTensorImpl()->is_wrapped_number()) flags |= TensorHeader::kWrappedNumber;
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
  script::Encoder encoder_;
  std::vector<at::Tensor> script_tensors_;  // Some are temporaries, whose addresses must not be used again.
};

}  // namespace

std::unique_ptr<native::AdapterWriter> make_writer() { return std::make_unique<TorchWriter>(); }

}  // namespace shipscan::torch_adapter
