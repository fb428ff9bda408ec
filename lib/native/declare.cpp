#include <shipscan/codec.hpp>
#include <shipscan/declare.hpp>

#include <algorithm>
#include <stdexcept>

#include "native/dwarf/layout.hpp"
#include "native/dwarf/type_names.hpp"
#include "native/dwarf/type_search.hpp"
#include "native/dwarf/type_text.hpp"
#include "native/plan/adapter.hpp"
#include "native/plan/library_support.hpp"
#include "native/plan/planner.hpp"
#include "native/plan/refusals.hpp"

namespace shipscan {
namespace {

using dwarf::Die;
using dwarf::Program;
using native::Declarations;
using native::Planner;

core::Problem handle_problem(Code code, std::string help) {
  if (info(code).severity != Severity::error) {
    throw std::invalid_argument("shipscan: a handle needs an error's code, such as connection, not " +
                                std::string(info(code).name));
  }
  return {code, "this is registered as a handle, which cannot leave its process", std::move(help)};
}

// The definition where there is one: only that says where a local class stands.
dwarf::Lookup declared_type(const Program& program, detail::Anchor anchor) {
  dwarf::Lookup lookup = dwarf::anchored_type(program, abi::address_of(anchor));
  lookup.type = lookup.type.stripped();
  if (lookup.type.is_declaration()) {
    if (const Die definition = dwarf::definition_of(program, lookup.type).type) lookup.type = definition;
  }
  return lookup;
}

Die member_named(const Die& type, std::string_view name) {
  const bool closure = dwarf::is_closure(type);
  std::string names;
  for (const Die& member : type.children()) {
    if (!dwarf::is_data_member(member) || member.has(DW_AT_artificial)) continue;
    if (dwarf::member_name(member, closure) == name) return member;
    names += (names.empty() ? "" : ", ") + dwarf::member_name(member, closure);
  }
  throw std::invalid_argument("shipscan: " + dwarf::spelled(type) + " has no member \"" + std::string(name) +
                              "\" of its own; it has: " + (names.empty() ? "none" : names));
}

[[noreturn]] void reject(const Die& type, std::string_view name, const Die& member, std::string_view wanted) {
  throw std::invalid_argument("shipscan: " + dwarf::spelled(type) + "::" + std::string(name) + " is " +
                              dwarf::spelled(member.type()) + ", not " + std::string(wanted));
}

detail::Extent extent_from_member(const Die& type, std::string_view name) {
  const Die member = member_named(type, name);
  const Die integer = member.type().stripped();
  const std::uint64_t encoding = integer.number(DW_AT_encoding).value_or(0);
  const bool is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
  const std::size_t width = integer.number(DW_AT_byte_size).value_or(0);
  if ((!is_signed && encoding != DW_ATE_unsigned && encoding != DW_ATE_unsigned_char) || width > abi::kWord ||
      member.has(DW_AT_bit_size)) {
    reject(type, name, member, "a whole integer");
  }
  return [offset = dwarf::offset_of(member), width, is_signed](const void* object) {
    const abi::Address at = abi::address_of(object) + offset;
    return is_signed ? static_cast<std::size_t>(abi::load_signed(at, width)) : abi::load_unsigned(at, width);
  };
}

// Typedefs and qualifiers aside.
bool is_same_type(Die first, Die second) {
  for (;; first = first.type(), second = second.type()) {
    first = first.stripped();
    second = second.stripped();
    if (first.tag() != DW_TAG_pointer_type || second.tag() != DW_TAG_pointer_type) break;
  }
  if (first.tag() == DW_TAG_subroutine_type) return second.tag() == DW_TAG_subroutine_type;
  return dwarf::comparable(dwarf::spelled(first)) == dwarf::comparable(dwarf::spelled(second));
}

// Without debug info the declaration is dropped, and the pointer stays a finding.
void add_extent(detail::Anchor anchor, std::string_view pointer,
                const std::function<detail::Extent(const Die&)>& make) {
  Planner::declare([&](const Program& program, Declarations& declarations) {
    const Die type = declared_type(program, anchor).type;
    if (!type || type.is_declaration()) return;
    const Die member = member_named(type, pointer);
    const Die held = member.type().stripped();
    const std::string holder = held.is_class() ? dwarf::template_name(held) : "";
    if (held.tag() != DW_TAG_pointer_type && holder != "std::unique_ptr" && holder != "std::shared_ptr") {
      reject(type, pointer, member, "a pointer");
    }
    declarations.extents[{dwarf::identity(type), std::string(pointer)}] = make(type);
  });
}

void add_codec(detail::Codec codec, std::map<std::string, detail::Codec> Declarations::* codecs,
               std::string (*declaration)(const std::string& type)) {
  Planner::declare([&](const Program& program, Declarations& declarations) {
    const dwarf::Lookup lookup = declared_type(program, codec.value.type);
    if (!lookup.type) {
      declarations.unreadable = native::problem_of(lookup, "a type given a codec");
      return;
    }
    const std::string identity = dwarf::identity(lookup.type);
    (declarations.*codecs).insert_or_assign(identity, std::move(codec));
    declarations.made.insert(declaration(identity));
  });
}

}  // namespace

void detail::register_handle(Anchor type, Code code, std::string help, LiveTest is_live) {
  const bool has_members = is_live != nullptr;
  const native::shape::Handle handle{handle_problem(code, std::move(help)), std::move(is_live), 0, has_members};
  Planner::declare([&](const Program& program, Declarations& declarations) {
    const dwarf::Lookup lookup = declared_type(program, type);
    if (lookup.type) {
      const std::string identity = dwarf::identity(lookup.type);
      declarations.handles_by_type[identity] = handle;
      declarations.codecs.erase(identity);
      declarations.made.insert(native::handle_declaration(identity));
    } else {
      declarations.unreadable = native::problem_of(lookup, "a type given to register_handle");
    }
  });
}

void register_handle(std::string_view type_name, Code code, std::string help) {
  if (type_name.starts_with("::")) type_name.remove_prefix(2);
  if (type_name.empty() || type_name.ends_with('*')) {
    throw std::invalid_argument("shipscan: register_handle needs the name of a class or a typedef, not \"" +
                                std::string(type_name) + "\"");
  }
  const core::Problem problem = handle_problem(code, std::move(help));
  Planner::declare([&](const Program&, Declarations& declarations) {
    declarations.handles_by_name[dwarf::tidy(type_name)] = problem;
    declarations.made.insert(native::handle_declaration(dwarf::tidy(type_name)));
  });
}

void detail::declare_extent(Anchor type, std::string_view pointer, Extent extent) {
  add_extent(type, pointer, [&extent](const Die&) { return std::move(extent); });
}

void detail::declare_extent(Anchor type, std::string_view pointer, std::string_view count) {
  add_extent(type, pointer, [count](const Die& die) { return extent_from_member(die, count); });
}

void detail::declare_single(Anchor type) {
  Planner::declare([type](const Program& program, Declarations& declarations) {
    if (const Die die = declared_type(program, type).type) declarations.singles.insert(dwarf::identity(die));
  });
}

void detail::declare_codec(Codec codec) {
  add_codec(std::move(codec), &Declarations::codecs, native::codec_declaration);
}

void detail::declare_base_codec(Codec codec) {
  add_codec(std::move(codec), &Declarations::base_codecs, native::base_codec_declaration);
}

void detail::add_support(const Support& support) {
  const std::string name = native::name_in_spelling(support.spelling);
  Planner::declare([&](const Program&, Declarations& declarations) {
    declarations.supports[name].insert_or_assign(support.type, support);
    declarations.made.insert(native::support_declaration(name));
  });
}

void detail::fail(const std::string& why) { throw std::invalid_argument(why); }

void detail::check_storage(const Storage& storage, Anchor type) {
  const auto& sent = *static_cast<const native::Plan*>(storage.plan);
  const std::shared_ptr<Planner> planner = Planner::current();
  const native::Plan& made = planner->for_anchor(abi::address_of(type));
  if (made.identity == sent.identity && made.size == sent.size) return;
  throw std::invalid_argument("shipscan: a codec's `load` makes " + made.type.name + " where " + sent.type.name +
                              " was sent");
}

void detail::declare_rebuilt(Anchor holder, std::string_view member, Rebuild rebuild) {
  Planner::declare([&](const Program& program, Declarations& declarations) {
    const dwarf::Lookup lookup = declared_type(program, holder);
    if (!lookup.type || lookup.type.is_declaration()) {
      declarations.unreadable = native::problem_of(
          {.outcome = dwarf::Lookup::Outcome::undescribed, .module = program.module_at(abi::address_of(holder))},
          "a type given to declare_rebuilt");
      return;
    }
    const Die field = member_named(lookup.type, member);
    const Die made = declared_type(program, rebuild.member.type).type;
    if (field.has(DW_AT_bit_size) || !is_same_type(field.type(), made)) {
      reject(lookup.type, member, field, "the " + dwarf::spelled(made) + " that the function returns");
    }
    const std::string identity = dwarf::identity(lookup.type);
    declarations.rebuilt.insert_or_assign({identity, std::string(member)}, std::move(rebuild));
    declarations.made.insert(native::rebuilt_declaration(identity, std::string(member)));
  });
}

void native::register_adapter(const AdapterRule& rule) {
  Planner::declare([&rule](const Program&, Declarations& declarations) {
    if (std::ranges::count(declarations.adapters, &rule) == 0) declarations.adapters.push_back(&rule);
  });
}

}  // namespace shipscan
