// Plans for libstdc++'s holders of one value: smart pointers and their control blocks, optional, variant, function.
#include <algorithm>
#include <array>
#include <utility>

#include "native/dwarf/type_names.hpp"
#include "native/dwarf/type_text.hpp"
#include "native/plan/known_template.hpp"
#include "native/plan/name_words.hpp"
#include "native/plan/record_plans.hpp"
#include "native/plan/refusals.hpp"
#include "native/plan/type_plans.hpp"

namespace shipscan::native {
namespace {

using dwarf::Die;
using dwarf::Part;
using PointerKind = shape::Pointer::Kind;

// An empty element may have no member of its own.
std::optional<Part> tuple_element(const Part& tuple, char index) {
  for (const Part& base : dwarf::bases_of(tuple.type)) {
    const std::string_view name = base.type.name();
    if (!name.starts_with("_Head_base<") || name[name.find('<') + 1] != index) continue;
    const std::optional<Part> head = dwarf::find_member(base.type, "_M_head_impl");
    if (head) return Part{head->type, tuple.offset + base.offset + head->offset};
  }
  return std::nullopt;
}

bool takes_void_pointer(const Die& functor) {
  return std::ranges::any_of(functor.children(), [](const Die& call) {
    return call.name() == "operator()" && std::ranges::any_of(call.children(), [](const Die& parameter) {
             const Die type = parameter.type().stripped();
             return type.tag() == DW_TAG_pointer_type && !type.type().stripped();
           });
  });
}

// `ArrayDeleter` and `checked_array_deleter` say so, unless the class that they delete is called an array itself.
bool is_named_for_arrays(const Die& deleter, const Die& target) {
  const auto says_array = [](const Die& type) {
    return has_word(type.name().substr(0, type.name().find('<')), {"array"});
  };
  return says_array(deleter) && !says_array(target) && !says_array(target.stripped());
}

PointerKind kind_by_deleter(const Die& declared, const Die& target, bool array) {
  const Die deleter = declared.stripped();
  const std::string name = dwarf::spelled(deleter);
  const bool standard = name.starts_with("std::default_delete<");
  // Whatever goes to free() came from malloc(), which is for buffers.
  if (name.starts_with("void(*)(void*)") || name.starts_with("void(&)(void*)")) return PointerKind::buffer;
  const bool frees = has_word(deleter.name(), {"free", "freer"}) && takes_void_pointer(deleter);
  if (array && frees) return PointerKind::buffer;
  if (array || (standard ? name.ends_with("[]>") : is_named_for_arrays(deleter, target)))
    return PointerKind::unique_array;
  if (standard) return PointerKind::unique;
  return frees ? PointerKind::custom_free : PointerKind::custom;
}

bool holds_array(const KnownTemplate& type) { return argument_of(type.die, 0).stripped().tag() == DW_TAG_array_type; }

Plan unique_pointer(const KnownTemplate& type) {
  const Part tuple = type.member("_M_t._M_t");
  const std::optional<Part> pointer = tuple_element(tuple, '0');
  if (!pointer) throw UnknownLayout{};
  std::vector<Part> extras;
  if (const auto deleter = tuple_element(tuple, '1')) extras.push_back(*deleter);

  // A deleter may name a handle class of its own as the pointer type.
  if (pointer->type.stripped().tag() != DW_TAG_pointer_type) {
    const Plan& handle = type.planner->plan_of(pointer->type, type.hint);
    return type.with_extras(plan_of_fields({{&handle}}, handle.size), pointer->offset, extras);
  }
  const PointerKind kind = kind_by_deleter(argument_of(type.die, 1), pointee_of(*pointer), holds_array(type));
  return type.with_extras(pointer_plan(*type.planner, kind, pointee_of(*pointer), type.hint), pointer->offset, extras);
}

Plan shared_pointer(const KnownTemplate& type) {
  const Part pointer = type.member("_M_ptr");
  if (pointer.offset != 0) throw UnknownLayout{};
  std::string name = dwarf::qualified_name(type.die);
  if (type.name == "std::_Sp_atomic") name = std::string(dwarf::first_argument(name));
  return type.plan(shape::Shared{type.member("_M_refcount").offset, type.planner->lazy(pointee_of(pointer), type.hint),
                                 name.starts_with("std::weak_ptr<"), name.ends_with("]>")});
}

Plan owned_pointer(const KnownTemplate& type, PointerKind kind, const Part& pointer) {
  if (pointer.type.stripped().tag() != DW_TAG_pointer_type) return type.planner->plan_of(pointer.type);  // nullptr_t
  const PointerKind owner = kind == PointerKind::unique ? PointerKind::counted : kind;
  return pointer_plan(*type.planner, owner, pointee_of(pointer), Hint::none);
}

Plan block_with_pointer(const KnownTemplate& type) {
  const Part pointer = type.member("_M_ptr");
  return type.with_extras(owned_pointer(type, PointerKind::unique, pointer), pointer.offset, {});
}

Plan block_with_deleter(const KnownTemplate& type) {
  if (const Plan* refused = refuse_allocator(*type.planner, argument_of(type.die, 2))) return type.plan(refused->shape);
  const Part pointer = type.member("_M_impl._M_ptr");
  const Die deleter = argument_of(type.die, 1);
  std::vector<Part> deleters = parts_of_type(type.member("_M_impl"), deleter);
  std::erase_if(deleters, [&](const Part& part) { return part.offset >= pointer.offset; });
  if (deleters.empty() && !dwarf::is_empty_class(deleter)) throw UnknownLayout{};
  return type.with_extras(owned_pointer(type, kind_by_deleter(deleter, pointer.type.stripped().type(), false), pointer),
                          pointer.offset, deleters);
}

Plan block_in_place(const KnownTemplate& type) {
  if (const Plan* refused = refuse_allocator(*type.planner, argument_of(type.die, 1))) return type.plan(refused->shape);
  const bool in_union = !dwarf::find_member(type.die, "_M_impl._M_storage");
  const Part storage = type.member(in_union ? "_M_obj" : "_M_impl._M_storage");
  const Field object{&type.planner->plan_of(argument_of(type.die, 0)), storage.offset};
  return type.plan(plan_of_fields({object}, type.plan({}).size).shape);
}

// std::make_shared<T[]> puts its block behind the elements.
Plan block_after_array(const KnownTemplate& type) {
  return type.plan(unsupported("an array from std::make_shared cannot be rebuilt",
                               "use a std::vector, or std::shared_ptr<T[]>(new T[count])"));
}

Plan choice(const KnownTemplate& type, const Part& index, const std::vector<Field>& alternatives) {
  // A small one of plain types is cheaper to copy than to look into.
  constexpr std::size_t kLargestCopied = 64;
  Plan plan = type.plan(shape::Choice{index.offset, type.planner->plan_of(index.type).size, alternatives});
  const auto plain = [](const Field& field) {
    return field.plan == nullptr || (field.plan->plain && !field.plan->scanned_in_bulk);
  };
  plan.plain = plan.size <= kLargestCopied && std::ranges::all_of(alternatives, plain);
  if (plan.plain) plan.shape = shape::Bytes{};
  return plan;
}

Plan optional(const KnownTemplate& type) {
  const Part value = type.member("_M_payload._M_payload._M_value");
  return choice(type, type.member("_M_payload._M_engaged"),
                {{}, {&type.planner->plan_of(value.type, type.hint), value.offset}});
}

Plan variant(const KnownTemplate& type) {
  std::vector<Field> alternatives;
  const std::size_t offset = type.member("_M_u").offset;
  for (std::string rest = "_M_u"; dwarf::find_member(type.die, rest + "._M_first"); rest += "._M_rest") {
    Die value = type.member(rest + "._M_first._M_storage").type;
    if (value.stripped().name().starts_with("__aligned_membuf<")) value = argument_of(value, 0);
    alternatives.push_back({&type.planner->plan_of(value, type.hint), offset});
  }
  if (alternatives.empty()) throw UnknownLayout{};
  return choice(type, type.member("_M_index"), alternatives);
}

Plan function(const KnownTemplate& type) {
  if (type.member("_M_functor").offset != 0) throw UnknownLayout{};
  return type.plan(shape::Erased{type.member("_M_manager").offset, "_M_manager", &abi::function_target,
                                 &abi::destroy_function_target, 0, type.member("_M_invoker").offset});
}

Plan any(const KnownTemplate& type) {
  return type.plan(shape::Erased{type.member("_M_manager").offset, "_S_manage", &abi::any_target,
                                 &abi::destroy_any_target, type.member("_M_storage").offset, 0});
}

Plan reference_wrapper(const KnownTemplate& type) {
  const Part pointer = type.member(type.name == "std::reference_wrapper" ? "_M_data" : "_M_r");
  const Die target = pointee_of(pointer);
  if (target.stripped().tag() == DW_TAG_subroutine_type) return type.planner->plan_of(pointer.type);
  return pointer_plan(*type.planner, PointerKind::reference, target, type.hint);
}

constexpr auto kHolders = std::to_array<TemplateRow>({
    {"std::unique_ptr", unique_pointer},
    {"std::shared_ptr", shared_pointer},
    {"std::weak_ptr", shared_pointer},
    {"std::_Sp_atomic", shared_pointer},
    {"std::_Sp_counted_ptr", block_with_pointer},
    {"std::_Sp_counted_deleter", block_with_deleter},
    {"std::_Sp_counted_ptr_inplace", block_in_place},
    {"std::_Sp_counted_array", block_after_array},
    {"std::optional", optional},
    {"std::variant", variant},
    {"std::function", function},
    {"std::any", any},
    {"std::reference_wrapper", reference_wrapper},
    {"std::ranges::ref_view", reference_wrapper},
});

}  // namespace

std::optional<Plan> holder_plan(const KnownTemplate& type) { return plan_from_table(kHolders, type); }

}  // namespace shipscan::native
