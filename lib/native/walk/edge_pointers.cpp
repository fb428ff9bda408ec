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

// The second of a pair of bounds.
bool is_named_bound(const core::Edge& member) {
  return has_word(member.name, {"last", "e", "hi", "high", "upper", "to", "until", "limit", "stop"});
}

const core::Edge& nearest_member(const core::Recorder& recorder) {
  const auto steps = recorder.steps();
  const auto is_named = [](const core::Step& step) { return step.edge->owner != nullptr && !step.edge->name.empty(); };
  return *std::find_if(steps.rbegin(), std::prev(steps.rend()), is_named)->edge;
}

}  // namespace

bool is_iterator(const Value& pointer) {
  return pointer.holder != nullptr && pointer.holder->identity.starts_with("__gnu_cxx::__normal_iterator");
}

bool may_be_end(const core::Recorder& recorder) {
  const core::Edge& member = nearest_member(recorder);
  return is_named_end(member) ||
         !(is_named_start(member) || has_word(member.name, {"mem", "items", "values", "elements", "payload"}));
}

void EdgePointers::visit(const Value& pointer, const Plan& target, core::Recorder& recorder) {
  const std::size_t offset = pointer.holder != nullptr ? pointer.at - pointer.holder_at : 0;
  pointers_.push_back({pointer.at, &target, &nearest_member(recorder), offset, is_iterator(pointer)});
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
      if (positions[i] <= Position::end) continue;
      settle(pointers_[i], positions[i], partner_of(i, ledger), members.at({pointers_[i].member, pointers_[i].offset}),
             manifest);
    }
  }
  pointers_.clear();
  return doubts_.size() > known;
}

EdgePointers::Partner EdgePointers::partner_of(std::size_t index, PointerLedger& ledger) const {
  constexpr std::size_t kNearby = 4 * abi::kWord;
  const Pointer& pointer = pointers_[index];
  const Pointer* before = index > 0 ? &pointers_[index - 1] : nullptr;
  if (before == nullptr || pointer.at - before->at > kNearby || before->target->identity != pointer.target->identity ||
      is_named_end(*before->member) || (before->member == pointer.member && before->offset == pointer.offset)) {
    return Partner::none;
  }
  const abi::Address address = abi::load_word(pointer.at);
  const abi::Address distance = address - abi::load_word(before->at);
  if (distance == 0) return Partner::equal;
  return distance <= ledger.array_ending_at(address, *pointer.target)->allocation ? Partner::in_ending_array
                                                                                  : Partner::none;
}

void EdgePointers::settle(const Pointer& pointer, Position position, Partner partner, const Votes& votes,
                          Manifest& manifest) {
  const core::Edge& member = *pointer.member;
  const bool closes_range = partner == Partner::in_ending_array && !is_named_start(member);
  const auto doubt = [&](const core::Problem& problem) { doubts_.try_emplace(pointer.at, problem); };
  if (partner == Partner::equal && position == Position::end_or_shipped) {  // An empty range must stay one.
    if (manifest.past_ends.contains((&pointer - 1)->at)) manifest.past_ends.insert(pointer.at);
    if (is_named_end(member)) doubt(problems::taken_for_start());
  } else if (is_named_end(member) ||
             (closes_range && is_named_bound(member) && position == Position::end_or_unshipped)) {
    manifest.past_ends.insert(pointer.at);
  } else if (position == Position::end_or_unshipped) {
    const bool likely = votes.end || closes_range || pointer.is_iterator || is_named_position(member);
    doubt(likely ? problems::taken_for_end() : problems::end_or_neighbour());
  } else if ((closes_range && is_named_bound(member)) ||
             ((votes.end || votes.perhaps_end) && !votes.inside && !is_named_start(member))) {
    manifest.past_ends.insert(pointer.at);
    doubt(problems::taken_for_end());
  } else if (!is_named_start(member) && (!votes.inside || votes.end || votes.perhaps_end)) {
    doubt(problems::taken_for_start());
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
