#include "native/dwarf/die.hpp"

#include <filesystem>

#include "native/dwarf/module.hpp"

namespace shipscan::dwarf {
namespace {

// Bounds on chains that only damaged debug info could make endless.
constexpr int kLongestChain = 256;

}  // namespace

bool is_qualifier(int tag) {
  return tag == DW_TAG_const_type || tag == DW_TAG_volatile_type || tag == DW_TAG_restrict_type ||
         tag == DW_TAG_atomic_type;
}

int Die::tag() const { return *this ? dwarf_tag(&die_) : 0; }

bool Die::is_class() const {
  const int kind = tag();
  return kind == DW_TAG_class_type || kind == DW_TAG_structure_type || kind == DW_TAG_union_type;
}

bool Die::has(unsigned attribute) const { return *this && dwarf_hasattr(&die_, attribute) != 0; }

std::optional<Dwarf_Attribute> Die::attribute(unsigned name) const {
  Dwarf_Attribute found;
  if (!*this || dwarf_attr_integrate(&die_, name, &found) == nullptr) return std::nullopt;
  return found;
}

std::string_view Die::text(unsigned attribute) const {
  auto found = this->attribute(attribute);
  const char* value = found ? dwarf_formstring(&*found) : nullptr;
  return value != nullptr ? value : "";
}

std::optional<std::uint64_t> Die::number(unsigned attribute) const {
  auto found = this->attribute(attribute);
  Dwarf_Word value = 0;
  if (!found || dwarf_formudata(&*found, &value) != 0) return std::nullopt;
  return value;
}

std::span<const Dwarf_Op> Die::expression(unsigned attribute) const {
  auto found = this->attribute(attribute);
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (!found || dwarf_getlocation(&*found, &operations, &count) != 0) return {};
  return {operations, count};
}

Die Die::reference(unsigned attribute) const {
  auto found = this->attribute(attribute);
  Dwarf_Die target;
  if (!found || dwarf_formref_die(&*found, &target) == nullptr) return {};
  return Die(target, module_).through_signature();
}

// With -fdebug-types-section, a unit holds only a stub that names the type's own unit.
Die Die::through_signature() const {
  Dwarf_Attribute signature;
  Dwarf_Die target;
  if (!has(DW_AT_signature) || dwarf_formref_die(dwarf_attr(&die_, DW_AT_signature, &signature), &target) == nullptr) {
    return *this;
  }
  return {target, module_};
}

Die Die::stripped() const {
  Die die = *this;
  for (int i = 0; i < kLongestChain && (die.tag() == DW_TAG_typedef || is_qualifier(die.tag())); ++i) die = die.type();
  return die;
}

Die Die::first_child() const {
  Dwarf_Die child;
  return *this && dwarf_child(&die_, &child) == 0 ? Die(child, module_) : Die();
}

Die Die::next_sibling() const {
  Dwarf_Die sibling;
  return *this && dwarf_siblingof(&die_, &sibling) == 0 ? Die(sibling, module_) : Die();
}

std::vector<Die> Die::children() const {
  std::vector<Die> all;
  for (Die child = first_child(); child; child = child.next_sibling()) all.push_back(child);
  return all;
}

Die Die::scope() const {
  if (!*this) return {};
  Die declared = *this;
  for (int i = 0; i < kLongestChain; ++i) {
    const unsigned link = declared.has(DW_AT_abstract_origin) ? DW_AT_abstract_origin : DW_AT_specification;
    auto found = declared.has(link) ? declared.attribute(link) : std::nullopt;
    if (!found || dwarf_formref_die(&*found, &declared.die_) == nullptr) break;
  }
  return module_->index().parent_of(declared).through_signature();
}

Die Die::unit() const {
  Dwarf_Die top;
  return *this && dwarf_diecu(&die_, &top, nullptr, nullptr) != nullptr ? Die(top, module_) : Die();
}

// Not dwarf_decl_file: in older elfutils it rejects file 0, which DWARF 5 allows and Clang uses.
std::string Die::file() const {
  auto found = attribute(DW_AT_decl_file);
  Dwarf_Word number = 0;
  Dwarf_Die top;
  Dwarf_Half version = 0;
  Dwarf_Files* files = nullptr;
  if (!found || dwarf_formudata(&*found, &number) != 0 ||
      dwarf_cu_die(found->cu, &top, &version, nullptr, nullptr, nullptr, nullptr, nullptr) == nullptr ||
      (number == 0 && version < 5) || dwarf_getsrcfiles(&top, &files, nullptr) != 0) {
    return {};
  }
  const char* name = dwarf_filesrc(files, number, nullptr, nullptr);
  if (name == nullptr) return {};
  const Die unit(top, module_);
  const std::string_view folder = unit.text(DW_AT_comp_dir);
  // -ffile-prefix-map=ROOT=., as distributions build, makes absolute paths relative to ROOT and not to that folder.
  const bool mapped =
      folder.starts_with("./") && unit.name().starts_with("./") && std::string_view(name).starts_with("./");
  return (std::filesystem::path(mapped ? "" : folder) / name).lexically_normal().string();
}

}  // namespace shipscan::dwarf
