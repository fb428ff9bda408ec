#include "native/pack/steps.hpp"

#include <algorithm>
#include <variant>

namespace shipscan::native {
namespace {

using Kind = Step::Kind;

struct Position {
  std::size_t offset;
  std::size_t holder;
  bool guarded;
  bool is_base;
};

// NOLINTBEGIN(misc-no-recursion): as deep as types are nested by value
class Flattener {
 public:
  static void flatten(const Plan& plan, Position at, Steps& steps) {
    Flattener flattener(plan, at, steps);
    if (plan.plain) return flattener.add(Kind::bytes, 0, plan.data_size);
    if (!plan.declaration.empty()) flattener.add(Kind::declared, 0, 0);
    flattener.at_.guarded = at.guarded || plan.written_destructor;
    std::visit(flattener, plan.shape);
  }

  void operator()(const shape::Record& record) {
    for (const abi::Range& run : record.runs) add(Kind::bytes, run.begin, run.size());
    for (const Field& field : record.steps) {
      flatten(*field.plan, {at_.offset + field.offset, at_.offset, at_.guarded, field.is_base}, steps_);
    }
    if (!at_.is_base && !record.virtual_bases.empty()) add(Kind::virtual_bases, 0, 0);
  }

  void operator()(const shape::Handle& handle) {
    add(Kind::handle, 0, 0);
    if (handle.closed != nullptr) return flatten(*handle.closed, at_, steps_);
    add(Kind::bytes);
  }

  void operator()(const shape::Container& container) {
    if (container.kind == shape::Container::Kind::string) return add(Kind::string, 0, container.element->get().size);
    add(container.kind == shape::Container::Kind::view ? Kind::view : Kind::container);
  }

  void operator()(const shape::Pointer& pointer) {
    add(pointer.kind == shape::Pointer::Kind::unique ? Kind::unique : Kind::pointer);
  }

  void operator()(const OneOf<shape::Bytes, shape::Descriptor, shape::Union> auto& /*bytes*/) { add(Kind::bytes); }
  void operator()(const shape::Collection& /*collection*/) { add(Kind::collection); }
  void operator()(const shape::Array& /*array*/) { add(Kind::array); }
  void operator()(const shape::Choice& /*choice*/) { add(Kind::choice); }
  void operator()(const shape::Code& /*code*/) { add(Kind::code); }
  void operator()(const shape::Shared& /*shared*/) { add(Kind::shared); }
  void operator()(const shape::Erased& /*erased*/) { add(Kind::erased); }
  void operator()(const shape::Text& /*text*/) { add(Kind::text); }
  void operator()(const shape::Coded& /*coded*/) { add(Kind::coded); }
  void operator()(const shape::Rebuilt& /*rebuilt*/) { add(Kind::rebuilt); }
  void operator()(const shape::Adapted& /*adapted*/) { add(Kind::adapted); }
  void operator()(const shape::Refused& /*refused*/) { add(Kind::refused); }

 private:
  Flattener(const Plan& plan, Position at, Steps& steps) : plan_(plan), at_(at), steps_(steps) {}

  void add(Kind kind) { add(kind, 0, plan_.size); }
  void add(Kind kind, std::size_t offset, std::size_t size) {
    if (kind != Kind::bytes || size > 0)
      steps_.push_back({kind, at_.guarded, at_.offset + offset, size, at_.holder, &plan_});
  }

  const Plan& plan_;
  Position at_;
  Steps& steps_;
};
// NOLINTEND(misc-no-recursion)

void join_bytes(Steps& steps) {
  const auto others =
      std::stable_partition(steps.begin(), steps.end(), [](const Step& step) { return step.kind == Kind::bytes; });
  std::sort(steps.begin(), others, [](const Step& a, const Step& b) { return a.offset < b.offset; });
  Steps joined;
  for (const Step& step : steps) {
    if (step.kind == Kind::bytes && !joined.empty() && joined.back().offset + joined.back().size == step.offset) {
      joined.back().size += step.size;
    } else {
      joined.push_back(step);
    }
  }
  steps = std::move(joined);
}

}  // namespace

const Steps& StepCache::of(const Plan& plan, bool as_base) {
  const auto [entry, added] = steps_.try_emplace({&plan, as_base});
  if (added) {
    Flattener::flatten(plan, {0, 0, false, as_base}, entry->second);
    join_bytes(entry->second);
  }
  return entry->second;
}

const Field* chosen(const shape::Choice& choice, abi::Address at) {
  const std::uint64_t index = abi::load_unsigned(at + choice.index_offset, choice.index_width);
  const bool holds = index < choice.alternatives.size() && choice.alternatives[index].plan != nullptr;
  return holds ? &choice.alternatives[index] : nullptr;
}

abi::Address virtual_base_of(abi::Address object, const shape::Record::VirtualBase& base) {
  for (const shape::Record::Hop& hop : base.route) {
    object += hop.offset;
    object += abi::load_word(abi::load_word(object) - hop.slot);
  }
  return object;
}

}  // namespace shipscan::native
