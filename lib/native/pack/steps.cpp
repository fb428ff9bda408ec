#include "native/pack/steps.hpp"

#include <algorithm>
#include <type_traits>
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

Kind kind_of(const Plan& plan) {
  if (const auto* container = plan.as<shape::Container>()) {
    if (container->kind == shape::Container::Kind::string) return Kind::string;
    return container->kind == shape::Container::Kind::view ? Kind::view : Kind::container;
  }
  if (const auto* pointer = plan.as<shape::Pointer>()) {
    return pointer->kind == shape::Pointer::Kind::unique ? Kind::unique : Kind::pointer;
  }
  if (plan.as<shape::Array>() != nullptr) return Kind::array;
  if (plan.as<shape::Choice>() != nullptr) return Kind::choice;
  if (plan.as<shape::Code>() != nullptr) return Kind::code;
  if (plan.as<shape::Shared>() != nullptr) return Kind::shared;
  if (plan.as<shape::Erased>() != nullptr) return Kind::erased;
  if (plan.as<shape::Text>() != nullptr) return Kind::text;
  if (plan.as<shape::Coded>() != nullptr) return Kind::coded;
  if (plan.as<shape::Rebuilt>() != nullptr) return Kind::rebuilt;
  if (plan.as<shape::Adapted>() != nullptr) return Kind::adapted;
  return plan.as<shape::Refused>() != nullptr ? Kind::refused : Kind::bytes;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as types are nested by value
void flatten(const Plan& plan, Position at, Steps& steps) {
  const auto add = [&](Kind kind, std::size_t offset, std::size_t size) {
    if (kind != Kind::bytes || size > 0)
      steps.push_back({kind, at.guarded, at.offset + offset, size, at.holder, &plan});
  };
  if (plan.plain) return add(Kind::bytes, 0, plan.data_size);
  if (!plan.declaration.empty()) add(Kind::declared, 0, 0);
  at.guarded = at.guarded || plan.written_destructor;

  if (const auto* record = plan.as<shape::Record>()) {
    for (const abi::Range& run : record->runs) add(Kind::bytes, run.begin, run.size());
    for (const Field& field : record->steps) {
      flatten(*field.plan, {at.offset + field.offset, at.offset, at.guarded, field.is_base}, steps);
    }
    if (!at.is_base && !record->virtual_bases.empty()) add(Kind::virtual_bases, 0, 0);
  } else if (const auto* handle = plan.as<shape::Handle>()) {
    add(Kind::handle, 0, 0);
    if (handle->closed != nullptr) return flatten(*handle->closed, at, steps);
    add(Kind::bytes, 0, plan.size);
  } else {
    const Kind kind = kind_of(plan);
    add(kind, 0, kind == Kind::string ? plan.as<shape::Container>()->element->get().size : plan.size);
  }
}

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
    flatten(plan, {0, 0, false, as_base}, entry->second);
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
