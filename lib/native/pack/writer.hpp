// Writes the payload of an inspected object. The inspection has probed and vouched for everything that is read here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "native/inspect.hpp"
#include "native/pack/descent.hpp"
#include "native/pack/flat_writer.hpp"
#include "native/pack/places.hpp"
#include "native/pack/sink.hpp"
#include "native/pack/steps.hpp"
#include "native/plan/adapter.hpp"
#include "native/walk/collection_contents.hpp"

namespace shipscan::native {

class Writer {
 public:
  using Address = abi::Address;

  Writer(Inspected& inspected, std::vector<std::byte>& payload);

  void write_all();

  // For adapters. Each has its counterpart in Reader.
  [[nodiscard]] Sink& sink() { return sink_; }
  void part(const Plan& plan, const void* object);  ///< What the Adapter gave as an AdaptedPart.
  void owned(abi::Range range) {                    ///< What it claimed as ReachedBy::owner.
    if (manifest_.has_inner_pointers) inner_.push_back(places_.next(range));
  }
  void pointer(Address address, bool may_be_lost = false);

 private:
  struct Values {
    const Steps* steps;
    Address at;
    std::uint64_t count;
    std::size_t stride;
  };
  struct Pending {
    std::uint64_t position;
    Address address;
    std::uint8_t past;  // 1 if the pointer belongs to what ends at its address.
    bool may_be_lost;
  };

  // writer.cpp: the tables, and pointers
  void write_needs();
  void write_tables();
  void write_contents();
  [[nodiscard]] std::uint64_t type_word(const Plan* plan) const;
  [[nodiscard]] std::optional<std::uint64_t> image_word(Address address) const;
  [[nodiscard]] std::uint64_t place_word(const Pending& pointer) const;
  void write_pointer(const Step& step, Address at);
  void write_image(Address address);
  void write_shared(const Step& step, Address at);

  // write_values.cpp
  [[nodiscard]] std::optional<FlatWriter> flat_writer(const Steps& steps, std::uint64_t count) const;
  void descend(const Values& values);
  void write(const Steps& steps, Address object);
  void write_elements(const Step& step, const Plan& element, const abi::Block& block, bool allocated = true);
  void write_string(const Step& step, Address at);
  void write_container(const Step& step, Address at);
  void write_table(const Step& step, Address at, const abi::BlockCursor& start);
  void write_view(const Step& step, Address at);
  void write_unique(const Step& step, Address at);
  void write_erased(const Step& step, Address at);
  void write_other(const Step& step, Address at);

  // collections.cpp
  void write_collection(const Step& step, Address at);

  Inspected& inspected_;
  const Manifest& manifest_;
  Planner& planner_;
  Sink sink_;
  StepCache steps_;
  Descent<Values> descent_;

  Places places_;
  std::vector<Allocation> outer_;  // Regions and control blocks, by address.
  std::vector<Allocation> inner_;
  std::vector<Pending> pending_;
  std::map<SharedBuffer, std::uint64_t> shared_buffers_;  // To their numbers.

  std::unordered_map<Address, const Plan*> by_code_;  // The types behind virtual tables and managers.
  std::map<const AdapterRule*, std::unique_ptr<AdapterWriter>> adapters_;
};

}  // namespace shipscan::native
