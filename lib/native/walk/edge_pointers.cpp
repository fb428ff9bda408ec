#include "native/walk/edge_pointers.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "host/heap.hpp"
#include "native/plan/name_words.hpp"
#include "native/walk/problems.hpp"

namespace shipscan::native {
namespace {

bool is_named_end(const core::Edge& member) {
  return has_word(member.name, {"end", "ends", "finish", "sentinel", "past", "dataend", "datalimit"});
}

bool is_named_start(const core::Edge& member) {
  return has_word(member.name,
                  {"begin", "begins", "start", "starts", "first", "data", "base", "front", "head", "datastart"});
}

// A position that may well have come to the end.
bool is_named_position(const core::Edge& member) {
  return has_word(member.name, {"last", "e", "limit", "stop", "cur", "current", "cursor", "pos", "position", "it",
                                "iter", "next", "tail", "top", "back", "mark", "marks"});
}

}  // namespace

void EdgePointers::visit(const Value& pointer, const Plan& target, core::Recorder& recorder) {
  const auto steps = recorder.steps();
  const auto named = std::find_if(steps.rbegin(), std::prev(steps.rend()), [](const core::Step& step) {
    return step.edge->owner != nullptr && !step.edge->name.empty();
  });
  const bool is_iterator =
      pointer.holder != nullptr && pointer.holder->identity.starts_with("__gnu_cxx::__normal_iter");
  pointers_.push_back(
      {pointer.at, &target, named->edge, pointer.holder != nullptr ? pointer.at - pointer.holder_at : 0, is_iterator});
  if (doubts_.empty()) return;
  if (const auto doubt = doubts_.find(pointer.at); doubt != doubts_.end()) recorder.report(doubt->second);
}

bool EdgePointers::finish_pass(PointerLedger& ledger, Manifest& manifest, host::MemoryProbe& memory) {
  const std::size_t known = doubts_.size();
  std::vector<Position> positions;
  positions.reserve(pointers_.size());
  for (const Pointer& pointer : pointers_) {
    const abi::Address address = abi::load_word(pointer.at);
    const ArrayEnd* end = ledger.array_ending_at(address, *pointer.target);
    const bool doubtful = end != nullptr && end->allocation != 0 && host::may_start_block(address, end->allocation);
    const bool held = end == nullptr || manifest.claims.holds(address, *pointer.target);
    if (doubtful) {
      positions.push_back(held ? Position::end_or_shipped : Position::end_or_unshipped);
    } else {
      positions.push_back(held ? Position::inside : Position::end);
    }
    if (pointer.target->identity == "char") check_text(pointer, manifest, memory);
  }

  if (std::ranges::any_of(positions, [](Position position) { return position > Position::end; })) {
    // The other values of the same member show what it is for.
    std::map<std::pair<const core::Edge*, std::size_t>, Votes> members;
    for (std::size_t i = 0; i < pointers_.size(); ++i) {
      Votes& votes = members[{pointers_[i].member, pointers_[i].offset}];
      votes.inside = votes.inside || positions[i] == Position::inside;
      votes.end = votes.end || positions[i] == Position::end;
      votes.perhaps_end = votes.perhaps_end || positions[i] == Position::end_or_unshipped;
    }
    for (std::size_t i = 0; i < pointers_.size(); ++i) {
      settle(pointers_[i], positions[i], members.at({pointers_[i].member, pointers_[i].offset}), manifest);
    }
  }
  pointers_.clear();
  return doubts_.size() > known;
}

void EdgePointers::settle(const Pointer& pointer, Position position, const Votes& votes, Manifest& manifest) {
  if (position == Position::inside || position == Position::end) return;
  if (is_named_end(*pointer.member)) {
    manifest.past_ends.insert(pointer.at);
  } else if (position == Position::end_or_unshipped) {
    const bool likely = votes.end || pointer.is_iterator || is_named_position(*pointer.member);
    doubts_.try_emplace(pointer.at, likely ? problems::taken_for_end() : problems::end_or_neighbour());
  } else if ((votes.end || votes.perhaps_end) && !votes.inside && !is_named_start(*pointer.member)) {
    manifest.past_ends.insert(pointer.at);
    doubts_.try_emplace(pointer.at, problems::taken_for_end());
  } else if (!is_named_start(*pointer.member) && (!votes.inside || votes.end || votes.perhaps_end)) {
    doubts_.try_emplace(pointer.at, problems::taken_for_start());
  }
}

// The receiver puts a terminator behind such a region, so only text that goes on is cut.
void EdgePointers::check_text(const Pointer& pointer, const Manifest& manifest, host::MemoryProbe& memory) {
  const abi::Address address = abi::load_word(pointer.at);
  const auto after =
      std::ranges::upper_bound(manifest.regions, address, {}, [](const Region& region) { return region.range.begin; });
  if (after == manifest.regions.begin() || !is_text(std::prev(after)->plan, std::prev(after)->made)) return;
  const abi::Address end = std::prev(after)->range.end;
  if (address >= end || !memory.readable(end - 1, 2) || abi::load<char>(end - 1) == 0 || abi::load<char>(end) == 0) {
    return;
  }
  if (!pointer.is_iterator && !is_named_end(*pointer.member) && !is_named_position(*pointer.member)) {
    doubts_.try_emplace(pointer.at, problems::cut_text());
  }
}

}  // namespace shipscan::native
