#include "files/torch_legacy.hpp"

#include <map>
#include <string>

#include "files/pickle/machine.hpp"
#include "files/pickle/torch.hpp"
#include "files/pickle/walker.hpp"
#include "files/refusals.hpp"

namespace shipscan::files {
namespace {

using pickle::ValueId;

// A storage's length is written in elements, and only its id says how large they are.
std::map<std::string, std::uint64_t, std::less<>> item_sizes(const pickle::Graph& graph) {
  std::map<std::string, std::uint64_t, std::less<>> sizes;
  for (ValueId id = 0; id < graph.size(); ++id) {
    if (graph[id].kind != pickle::Kind::persistent) continue;
    if (const auto storage = pickle::storage_id(graph, id)) sizes.try_emplace(storage->key, storage->item_size);
  }
  return sizes;
}

}  // namespace

// The first pickle is a magic number, which protocol 4 puts in a frame and protocol 1 spells out.
bool is_torch_legacy(std::string_view head) {
  constexpr std::string_view kMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.";
  constexpr std::size_t kAfterProtocol = 2;
  constexpr std::size_t kAfterFrame = 11;
  const std::size_t at = head.find(kMagic);
  return head.starts_with("L119547037146038801333356L\n.") ||
         (head.starts_with('\x80') && (at == kAfterProtocol || (at == kAfterFrame && head[kAfterProtocol] == '\x95')));
}

void read_torch_legacy(Stream& stream, Breakdown& breakdown) {
  pickle::Graph graph;
  const auto load = [&] { return pickle::Machine(stream, graph).load(); };
  std::uint64_t start = stream.offset();
  for (int header = 0; header < 3; ++header) load();  // The magic number, a version, and the writer's word sizes.
  std::uint64_t overhead = stream.offset() - start;
  const ValueId root = load();
  start = stream.offset();
  const ValueId keys = load();
  if (graph[keys].kind != pickle::Kind::list) throw Damaged("its list of storages is missing");

  pickle::Storages storages(breakdown);
  const auto sizes = item_sizes(graph);
  for (pickle::SlotId slot = graph[keys].first; slot != pickle::kNothing; slot = graph.slot(slot).next) {
    const auto size = sizes.find(graph.text(graph.slot(slot).reference.value));
    if (size == sizes.end()) throw Damaged("it lists a storage that nothing uses");
    const std::uint64_t elements = stream.take_number(8);
    overhead += stream.offset() - start;
    storages.declare(size->first, stream.skip(checked_product(elements, size->second)));
    start = stream.offset();
  }
  pickle::charge(graph, root, storages, breakdown);
  storages.report_findings();
  breakdown.add("[header]", "torch.save header", overhead + (stream.offset() - start));
}

}  // namespace shipscan::files
