// The operands of the opcodes that make a number, a string or a name.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "files/pickle/graph.hpp"
#include "files/stream.hpp"

namespace shipscan::files::pickle {

/// Reads the operand of `opcode` and adds its value. Gives kNothing, and reads nothing, for any other kind of opcode.
[[nodiscard]] ValueId read_literal(char opcode, Stream& stream, Graph& graph);

/// The memo index that a protocol 0 line holds.
[[nodiscard]] std::uint64_t read_index_line(Stream& stream);

/// The two lines that name a module and a member of it.
[[nodiscard]] ValueId read_global(Stream& stream, Graph& graph);

/// A global, under the name that Python 3 has for it.
[[nodiscard]] ValueId add_global(Graph& graph, std::string_view module, std::string_view name);

/// The value that holds the content of a bytes object. Before protocol 3 that is text, inside a call that encodes it.
[[nodiscard]] ValueId content_of(const Graph& graph, ValueId bytes);

/// The first bytes of that content. They are kept only where they start a torch.save file.
[[nodiscard]] std::string first_bytes_of(const Graph& graph, ValueId bytes);

}  // namespace shipscan::files::pickle
