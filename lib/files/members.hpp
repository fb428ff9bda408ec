// The members of an archive, shown as the folder that unpacking it would make.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "files/breakdown.hpp"
#include "files/source.hpp"

namespace shipscan::files {

struct Member {
  std::string path;  ///< With slashes.
  std::uint64_t cost = 0;
};

/// Charges the files of `archive`, given in its own order, below the current row. `open` takes an index of `members`.
void charge_members(const Source& archive, std::span<const Member> members,
                    const std::function<std::unique_ptr<Source>(std::size_t)>& open, Breakdown& breakdown);

}  // namespace shipscan::files
