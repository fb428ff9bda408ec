#include "native/static_check/declared.hpp"

#include <algorithm>
#include <vector>

#include "native/dwarf/layout.hpp"
#include "native/dwarf/type_names.hpp"
#include "native/dwarf/type_text.hpp"

namespace shipscan::static_check {
namespace {

using dwarf::Die;

// Equal for one type under any of its typedefs.
std::string canonical(Die type) {
  std::string stars;
  for (type = type.stripped(); type.tag() == DW_TAG_pointer_type; type = type.type().stripped()) stars += '*';
  return dwarf::comparable(type.is_class() ? dwarf::qualified_name(type) : dwarf::spelled(type)) + stars;
}

// declare_rebuilt() names the member in a string, but it also anchors the member's type.
void add_rebuilt(const Die& holder, std::size_t calls, const std::set<std::string>& anchored, Declared& declared) {
  std::vector<Declared::Member> candidates;
  for (const Die& member : holder.children()) {
    if (!dwarf::is_data_member(member) || !anchored.contains(canonical(member.type()))) continue;
    candidates.emplace_back(dwarf::spelled(holder), dwarf::member_name(member, dwarf::is_closure(holder)));
  }
  (candidates.size() <= calls ? declared.rebuilt : declared.perhaps_rebuilt)
      .insert(candidates.begin(), candidates.end());
}

}  // namespace

Declared declared_in(const TypeCatalog& catalog) {
  Declared declared;
  declared.tensors_travel = catalog.has_torch_adapter;
  std::vector<Die> holders;
  for (const auto& [function, arguments] : catalog.calls) {
    Die type = arguments.front().stripped();
    if (function == "register_handle") {
      if (type.tag() == DW_TAG_pointer_type) type = type.type().stripped();
      declared.declarations.handles_by_type[dwarf::identity(type)].problem = {
          Code::unsupported_type, "this is registered as a handle, which cannot leave its process",
          "create it on the worker"};
    }
    if (function == "declare_single") declared.declarations.singles.insert(dwarf::identity(type));
    if (function == "declare_extent") declared.with_extents.insert(dwarf::spelled(type));
    if (function == "declare_codec" || function == "support_codec" || function == "use_cereal" ||
        function == "use_boost") {
      declared.coded.insert(canonical(type));
    }
    if (function == "declare_base_codec" || function == "support_derived") {
      declared.declarations.base_codecs.try_emplace(dwarf::identity(type));
    }
    if (function == "support_collection") declared.collections.emplace(canonical(type), arguments.at(1));
    if (function == "declare_rebuilt") holders.push_back(type);
  }
  std::set<std::string> anchored;
  for (const Die& type : catalog.anchored) anchored.insert(canonical(type));
  for (const Die& holder : holders) {
    add_rebuilt(holder, static_cast<std::size_t>(std::ranges::count(holders, holder)), anchored, declared);
  }
  return declared;
}

}  // namespace shipscan::static_check
