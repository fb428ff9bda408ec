#include "files/pickle_file.hpp"

#include "core/units.hpp"
#include "files/pickle/machine.hpp"
#include "files/pickle/walker.hpp"
#include "files/refusals.hpp"

namespace shipscan::files {
namespace {

using pickle::ValueId;

// Protocols 2 and later announce themselves.
bool is_binary_pickle(std::string_view head) {
  constexpr char kPlausibleProtocol = 9;  // So that a future one is refused by name.
  return head.size() >= 2 && head[0] == '\x80' && head[1] >= 2 && head[1] <= kPlausibleProtocol;
}

// What picklers start with at protocols 0 and 1.
bool may_be_old_pickle(std::string_view head) {
  return !head.empty() && std::string_view("(]})cNILFGSVXTUKMJ").find(head.front()) != std::string_view::npos;
}

// Git and Windows do this to a protocol 0 pickle, whose first memo entry ends one of its first lines.
void refuse_changed_line_ends(std::string_view head) {
  const bool starts_well = head.starts_with("(dp") || head.starts_with("(lp") || head.starts_with('c');
  const auto has = [head](std::string_view text) { return head.find(text) != std::string_view::npos; };
  if (starts_well &&
      (has("\r\np0\r\n") || has("\r\np1\r\n") || (head.front() == '(' && head.substr(3).find("\r\n") == 1))) {
    throw Damaged("a pickle whose line ends were changed to CRLF: change them back, and treat the file as binary");
  }
}

// A loop of dump() calls makes one file of many pickles, which is shown as a list.
std::string read_rest(Stream& stream, pickle::Graph& graph, pickle::Machine& machine, ValueId first, bool old,
                      Breakdown& breakdown) {
  ValueId all = pickle::kNothing;
  while (old ? may_be_old_pickle(stream.peek(1)) : is_binary_pickle(stream.peek(2))) {
    if (all == pickle::kNothing) {
      all = graph.add(pickle::Kind::list);
      graph.attach(all, pickle::Role::item, {first});
    }
    graph.attach(all, pickle::Role::item, {machine.load()});
  }
  pickle::Storages storages(breakdown);
  storages.allow_missing();
  pickle::charge(graph, all == pickle::kNothing ? first : all, storages, breakdown);
  storages.report_findings();
  if (all != pickle::kNothing) breakdown.recorder().set_detail(core::format_count(graph[all].elements, "pickle"));
  return machine.met_joblib_array() ? "joblib" : "pickle";
}

}  // namespace

std::string read_pickles(Stream& stream, Breakdown& breakdown) {
  const bool old = !is_binary_pickle(stream.peek(2));
  if (old && !may_be_old_pickle(stream.peek(1))) return {};
  if (old) refuse_changed_line_ends(stream.peek(100));
  pickle::Graph graph;
  pickle::Machine machine(stream, graph);
  ValueId first = pickle::kNothing;
  // Other content can pass for a few opcodes, but hardly for the memo entry that follows a first container or name.
  const auto convinced = [&] {
    return old ? graph[machine.memo().first_of_old_pickle()].kind >= pickle::Kind::text : !machine.memo().empty();
  };
  try {
    first = machine.load();
  } catch (const Damaged&) {
    if (!convinced()) return {};
    throw;
  } catch (const Unreadable&) {
    if (old && !convinced()) return {};
    throw;
  }
  if (old && !convinced() && !stream.at_end()) return {};
  return read_rest(stream, graph, machine, first, old, breakdown);
}

}  // namespace shipscan::files
