// Records tensors: each TensorImpl once, each storage once.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/place.hpp"
#include "core/recorder.hpp"
#include "native/plan/adapter.hpp"

namespace at {
class TensorBase;
}  // namespace at

namespace shipscan::torch_adapter {

/// The identity of a tensor: the address of its TensorImpl, which is also an optimizer's key for it.
[[nodiscard]] const void* identity_of(const void* tensor);

/// The tensors of one pass.
class Tensors {
 public:
  /// Records the tensor at `object`, and returns its gradient if it has one that is yet to be recorded.
  const void* record(const void* object, const native::AdapterTools& tools);

  [[nodiscard]] bool has(const void* identity) const { return rows_.contains(identity); }

  /// Reports the storages of which the shipped tensors use only a small part.
  void report_oversized_views(core::Recorder& recorder) const;

 private:
  struct Storage {
    core::RowId row = 0;
    std::uint64_t charged = 0;
    std::uint64_t used = 0;
  };
  struct View {
    const void* storage;
    core::Place place;
    std::string detail;
  };

  const void* record_new(const at::TensorBase& tensor, const native::AdapterTools& tools);
  void record_data(const at::TensorBase& tensor, const native::AdapterTools& tools);

  std::unordered_map<const void*, core::RowId> rows_;
  std::unordered_map<const void*, Storage> storages_;
  std::vector<View> views_;  // Those that were charged for a storage much larger than themselves.
};

}  // namespace shipscan::torch_adapter
