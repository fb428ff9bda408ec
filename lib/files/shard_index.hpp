// A checkpoint of torch.distributed.checkpoint. Its shards have no names in them: the pickle ".metadata" has.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "files/breakdown.hpp"
#include "files/source.hpp"

namespace shipscan::files {

class ShardIndex {
 public:
  ShardIndex() = default;
  explicit ShardIndex(const Source& metadata);

  /// False, and charges nothing, if the file is not one of the shards.
  bool charge(const std::string& file_name, const Source& shard, Breakdown& breakdown) const;

 private:
  struct Piece {
    std::string name;
    std::uint64_t offset;
    std::uint64_t bytes;
  };

  std::map<std::string, std::vector<Piece>> pieces_;  // By file, in the file's order.
};

}  // namespace shipscan::files
