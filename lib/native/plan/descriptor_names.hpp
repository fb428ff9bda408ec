// An integer is a file descriptor only if its name or its typedef says so.
#pragma once

#include <string_view>

#include "native/plan/planner.hpp"

namespace shipscan::native {

/// `client_fd`, `sock_` and `pipeFds` say so; `socket_count` and `max_fd` do not.
[[nodiscard]] Hint hint_of_member(std::string_view name);

/// For a typedef or a class: `socket_t`, `SOCKET`, `UniqueFd`.
[[nodiscard]] Hint hint_of_type(std::string_view name);

}  // namespace shipscan::native
