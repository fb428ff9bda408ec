// Claims memory for a walk, and notes what pack() and the receiver will need.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "core/recorder.hpp"
#include "native/walk/claims.hpp"
#include "native/walk/inspection.hpp"
#include "native/walk/manifest.hpp"
#include "native/walk/value.hpp"

namespace shipscan::native {

class ManifestBuilder {
 public:
  ManifestBuilder(Inspection& inspection, core::Recorder& recorder) : inspection_(inspection), recorder_(recorder) {}

  [[nodiscard]] Claims& claims() { return manifest_.claims; }

  /// Nothing if all of the range is already someone else's; else the part of it that is, or null.
  std::optional<const Overlap*> claim(abi::Range range, const Plan* plan, const Route& route, bool has_links = false);

  /// Gives the bytes of the range that nobody has been charged for yet.
  std::uint64_t claim_bytes(abi::Range range, ReachedBy by);

  /// How often an owner has claimed what another had.
  [[nodiscard]] std::uint64_t second_owners() const { return second_owners_; }

  /// Says that the current value is also held where the object at `address` was charged.
  void share(abi::Address address);

  /// The receiver constructs this object, so nothing may be shipped into it.
  void add_constructed(abi::Range range) { constructed_.add(range); }
  void add_block(const SharedBlock& block);
  void add_inner_pointer() { manifest_.has_inner_pointers = true; }
  void add_past_end(abi::Address pointer_at) { manifest_.past_ends.insert(pointer_at); }

  void need(dwarf::Module* module);
  bool need_module_at(abi::Address address);  ///< False if it lies in none.
  void need_declaration(const Plan& plan);

  /// Settles the loans, and records what they cost. Call it once, last.
  [[nodiscard]] Manifest finish();

 private:
  void hide_loans_in_constructed_objects();

  Inspection& inspection_;
  core::Recorder& recorder_;
  Manifest manifest_;
  std::vector<Loan> loans_;
  Coverage constructed_;
  std::uint64_t second_owners_ = 0;
  dwarf::Module* latest_module_ = nullptr;
  std::set<std::tuple<abi::Address, const Plan*, SharedBlock::Form>> block_kinds_;
  std::unordered_map<abi::Address, core::RowId> rows_;  // Of what is likely to have other holders.
};

}  // namespace shipscan::native
