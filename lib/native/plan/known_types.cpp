#include "native/plan/known_types.hpp"

#include <algorithm>
#include <utility>

#include "native/abi/memory.hpp"
#include "native/dwarf/type_text.hpp"
#include "native/plan/constructed_values.hpp"
#include "native/plan/handle_table.hpp"

namespace shipscan::native {
namespace {

const HandleRow* find_row(std::string_view name) {
  for (const HandleRow& row : handle_table()) {
    if (std::ranges::count(row.names, name) != 0) return &row;
  }
  return nullptr;
}

core::Problem problem_in(const HandleRow& row) { return {row.code, std::string(row.message), std::string(row.help)}; }

std::optional<Plan> standard_value(std::string_view name) {
  if (const Plan* constructed = constructed_value(name)) return *constructed;
  if (name == "std::thread::id") return Plan{.type = {}, .size = abi::kWord, .plain = true};
  return std::nullopt;
}

std::optional<Plan> handle_class(const Declarations& declarations, const std::string& name) {
  for (const std::string& key : {name, dwarf::without_arguments(name)}) {
    if (const auto own = declarations.handles_by_name.find(key); own != declarations.handles_by_name.end()) {
      return Plan{.type = {}, .shape = shape::Handle{own->second, nullptr}};
    }
    if (const HandleRow* row = find_row(key)) {
      return Plan{.type = {},
                  .shape = shape::Handle{problem_in(*row), row->test.is_live, row->last_constant, row->test.has_members,
                                         constructed_value(key)},
                  .size = row->test.size,
                  .polymorphic = row->test.polymorphic,
                  .singleton = row->predefined_in_image};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Plan> known_class(const Declarations& declarations, const std::string& name) {
  std::optional<Plan> plan = handle_class(declarations, name);
  if (!plan) plan = standard_value(name);
  if (plan) {
    plan->type = {name, "", true};
    plan->identity = dwarf::comparable(name);
    plan->data_size = plan->size;
    plan->is_class = true;
  }
  return plan;
}

shape::Handle scalar_handle(core::Problem problem, std::size_t size) {
  return {std::move(problem), [size](const void* handle) {
            const std::int64_t value = abi::load_signed(abi::address_of(handle), size);
            return value != 0 && value != -1;
          }};
}

std::optional<shape::Handle> known_typedef(const Declarations& declarations, const std::string& name,
                                           const Plan& underlying) {
  const auto own = declarations.handles_by_name.find(name);
  const HandleRow* row = own == declarations.handles_by_name.end() ? find_row(name) : nullptr;
  if (own == declarations.handles_by_name.end() && row == nullptr) return std::nullopt;
  // The class behind a name like std::ofstream knows more than the name does.
  if (row != nullptr && (underlying.as<shape::Handle>() != nullptr || underlying.as<shape::Coded>() != nullptr))
    return std::nullopt;
  core::Problem problem = row != nullptr ? problem_in(*row) : own->second;
  if (row != nullptr && row->test.is_live != nullptr) {
    if (row->test.size != underlying.size) return std::nullopt;
    return shape::Handle{std::move(problem), row->test.is_live};
  }
  const bool scalar = !underlying.is_class && underlying.as<shape::Array>() == nullptr && underlying.size > 0;
  return scalar ? scalar_handle(std::move(problem), underlying.size) : shape::Handle{std::move(problem), nullptr};
}

bool is_standard(std::string_view qualified_name) {
  return qualified_name.starts_with("std::") || qualified_name.starts_with("__gnu_cxx::");
}

}  // namespace shipscan::native
