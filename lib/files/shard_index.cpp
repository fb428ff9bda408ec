#include "files/shard_index.hpp"

#include <algorithm>

#include "core/units.hpp"
#include "files/pickle/machine.hpp"
#include "files/refusals.hpp"
#include "files/torch_zip.hpp"

namespace shipscan::files {

// Metadata.storage_data maps a MetadataIndex(fqn) to a _StorageInfo(relative_path, offset, length).
ShardIndex::ShardIndex(const Source& metadata) {
  using pickle::Role;
  Stream stream(metadata);
  pickle::Graph graph;
  const pickle::ValueId root = pickle::Machine(stream, graph).load();
  const auto attribute = [&graph](pickle::ValueId object, std::string_view name) {
    return graph.entry(graph.part(object, Role::state), name);
  };
  for (pickle::SlotId id = graph[attribute(root, "storage_data")].first; id != pickle::kNothing;
       id = graph.slot(id).next) {
    const pickle::Slot& key = graph.slot(id);
    if (key.role != Role::key) continue;
    const pickle::ValueId place = graph.slot(key.next).reference.value;
    pieces_[std::string(graph.text(attribute(place, "relative_path")))].push_back(
        {std::string(graph.text(attribute(key.reference.value, "fqn"))), graph[attribute(place, "offset")].number,
         graph[attribute(place, "length")].number});
  }
  for (auto& [file, pieces] : pieces_) std::ranges::stable_sort(pieces, {}, &Piece::offset);
}

bool ShardIndex::charge(const std::string& file_name, const Source& shard, Breakdown& breakdown) const {
  const auto file = pieces_.find(file_name);
  if (file == pieces_.end() || !is_zip(shard.head())) return false;
  const std::vector<Piece>& pieces = file->second;
  breakdown.recorder().set_type(breakdown.type("checkpoint shard"));
  breakdown.recorder().set_detail(core::format_count(pieces.size(), "value"));
  const bool named = breakdown.may_name(pieces.size());
  std::uint64_t end = 0;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const Piece& piece = pieces[i];
    if (piece.offset < end) throw Damaged("the parts that .metadata lists for it overlap");
    if (piece.offset > shard.size() || piece.bytes > shard.size() - piece.offset) {
      throw Truncated("it is shorter than .metadata says");
    }
    end = piece.offset + piece.bytes;
    const std::uint64_t total = breakdown.total() + shard.cost({piece.offset, end});
    const Breakdown::Row row = breakdown.open_array({i, piece.name}, "value", named);
    const Zip zip = read_zip_directory(shard, end);
    if (zip.range.begin != piece.offset || !is_torch_zip(zip)) throw Damaged("it does not match .metadata");
    read_torch_zip(shard, zip, breakdown);
    breakdown.fill_to(total);
  }
  return true;
}

}  // namespace shipscan::files
