// Builds the objects of a checked payload. It takes the same steps as Writer, in the same order.
#pragma once

#include <shipscan/pack.hpp>

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "native/abi/libstdcxx_build.hpp"
#include "native/pack/checked_payload.hpp"
#include "native/pack/descent.hpp"
#include "native/pack/links.hpp"
#include "native/pack/places.hpp"
#include "native/pack/steps.hpp"
#include "native/pack/unpacked_graph.hpp"
#include "native/plan/adapter.hpp"
#include "native/walk/manifest.hpp"

namespace shipscan::native {

class Reader {
 public:
  using Address = abi::Address;

  /// With a `gpu`, tensors from any GPU are rebuilt on that one.
  Reader(CheckedPayload checked, UnpackedGraph& graph, std::optional<int> gpu);

  void read_all(const Plan& root, const detail::RootType& type);

  // For adapters. Each has its counterpart in Writer. What they are given must stay in place until finish().
  [[nodiscard]] Source& source() { return checked_.rest; }
  void part(const Plan& plan, void* object);
  void owned(abi::Range range) {
    if (checked_.header.has_inner_pointers != 0) add_allocation(range, current_);
  }
  void pointer(Address slot, bool deletable = false);

  [[nodiscard]] const std::shared_ptr<Arena>& arena() const { return graph_.arena; }
  [[nodiscard]] std::optional<int> gpu() const { return gpu_; }

 private:
  struct Values {
    const Steps* steps;
    Address at;
    std::uint64_t count;
    std::size_t stride;
    bool guarded;
  };
  struct Block {
    Address at;
    const Plan* plan;
    SharedBlock::Form form;
  };
  struct Pending {
    Address slot;
    std::uint64_t place;
    std::uint32_t from;
    bool guarded;
    bool deletable;
  };
  struct Unordered {
    abi::NodeBuilder builder;
    KeyOrder::Functor functor;
  };
  struct Unmade {
    const Step* step;
    Address at;
    Address from;  // The stand-in, or the holder.
    std::uint32_t outer;
  };

  // reader.cpp: the tables, pointers, and what can be done only at the end
  void read_tables();
  void read_contents();
  void add_allocation(abi::Range range, std::uint32_t outer);
  [[nodiscard]] std::size_t allocation_of(std::uint64_t place) const;
  [[nodiscard]] const Plan& type(std::uint64_t word);
  [[nodiscard]] Address image(std::uint64_t word) const;
  void read_shared(const Step& step, Address at);
  void set_pointers();
  void settle_ownership(const Links& links);
  [[nodiscard]] bool is_all_of(const AllocatedRegion& region, const Plan& root, const detail::RootType& type) const;
  void construct_the_rest(const Links& links);

  // read_values.cpp
  void descend(const Values& values);
  void read(const Steps& steps, Address object);
  void read_elements(const Step& step, const Plan& element, const abi::Block& block, bool allocated = true);
  void read_string(const Step& step, Address at);
  void read_container(const Step& step, Address at);
  void read_view(const Step& step, Address at);
  void read_unique(const Step& step, Address at);
  void read_erased(const Step& step, Address at);
  void read_other(const Step& step, Address at, Address holder);

  // collections.cpp
  void read_collection(const Step& step, Address at);
  void read_keyed(const Step& step, Address at, std::uint64_t count, bool in_place);

  CheckedPayload checked_;
  UnpackedGraph& graph_;
  Planner& planner_;
  std::optional<int> gpu_;
  StepCache steps_;
  Descent<Values> descent_;
  bool guarded_ = false;
  std::uint32_t current_ = 0;  // The region or block that is being read. Blocks are numbered after the regions.

  std::vector<Block> blocks_;
  Places places_;
  std::vector<Allocation> allocations_;  // By place; the regions and blocks come first.
  std::vector<std::uint32_t> outers_;    // For each, the region or block that owns it.
  std::vector<Pending> pending_;
  std::vector<Link> links_;
  std::vector<Unordered> unordered_;
  std::vector<Address> shared_buffers_;  // For each, the first collection that has it.
  std::vector<Unmade> coded_;
  std::vector<Unmade> rebuilt_;

  std::unordered_map<std::uint64_t, const Plan*> types_;  // By type word, or by manager.
  std::map<const AdapterRule*, std::unique_ptr<AdapterReader>> adapters_;
};

}  // namespace shipscan::native
