// From an address or a declaration to the one type that it stands for. Where that is not sure, no type is given.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "native/abi/memory.hpp"
#include "native/dwarf/die.hpp"
#include "native/dwarf/program.hpp"

namespace shipscan::dwarf {

struct Lookup {
  enum class Outcome : std::uint8_t {
    found,
    undescribed,  ///< The debug info of `module` has no such type.
    ambiguous,    ///< `rivals` all fit, and differ; or the linker has folded the code that would tell.
    invalid,      ///< The address is not what it should be.
  };

  Outcome outcome = Outcome::invalid;
  Die type{};
  Module* module = nullptr;
  std::vector<Die> rivals{};
};

/// The type `T` of a `shipscan::detail::anchor<T>`, from the variable's address.
[[nodiscard]] Lookup anchored_type(const Program& program, abi::Address anchor);

/// The definition of a class that one unit only declares.
[[nodiscard]] Lookup definition_of(const Program& program, const Die& declaration);

/// The type that a std::function or a std::any holds, from its manager function, which must have this name.
[[nodiscard]] Lookup managed_type(const Program& program, abi::Address manager, std::string_view name);

/// Whether the class, or a template argument of it at any depth, belongs to one unit.
[[nodiscard]] bool involves_local(const Die& root);

/// The one type among `candidates`, which may describe it several times over.
[[nodiscard]] Lookup only_type(std::vector<Die> candidates, Module& module);

}  // namespace shipscan::dwarf
