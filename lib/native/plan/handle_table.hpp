// The handles that shipscan knows without being told. A new one is one more name, or one more row.
#pragma once

#include <shipscan/codes.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace shipscan::native {

/// How to tell an open handle from a closed one. It reads only the object's own `size` bytes, and changes nothing.
struct HandleTest {
  bool (*is_live)(const void* object) = nullptr;
  std::size_t size = 0;
  bool polymorphic = false;
  bool has_members = false;  ///< A closed one is read like any class.
};

struct HandleRow {
  /// Qualified names of classes, of templates without their arguments, or of typedefs.
  std::vector<std::string_view> names;
  Code code;
  std::string_view message{};  ///< Empty for the code's own text, as is `help`.
  std::string_view help{};

  /// With none, a class is always live, and a typedef of an integer or a pointer is live unless it holds 0 or -1.
  HandleTest test{};

  std::uintptr_t last_constant = 0;  ///< Pointers up to this value are constants, not handles.
  bool predefined_in_image = false;  ///< So are pointers to the library's own globals, as MPI_COMM_WORLD is.
};

[[nodiscard]] std::span<const HandleRow> handle_table();

}  // namespace shipscan::native
