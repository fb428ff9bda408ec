#include "native/pack/flat_writer.hpp"

#include <algorithm>
#include <utility>

#include "native/abi/libstdcxx_build.hpp"
#include "native/abi/node_order.hpp"
#include "native/pack/format.hpp"

namespace shipscan::native {
namespace {

// A value is fetched twice this far ahead, so that what it owns can be fetched this far ahead.
constexpr std::uint64_t kValuesAhead = 64;
constexpr std::uint64_t kNodesAhead = 16;
constexpr std::size_t kOutputAhead = 4096;

// `write_value` gets a value, one that is soon to come, and the position, which it moves. It returns false if the value
// does not fit.
template <typename WriteValue>
[[gnu::noinline]] std::uint64_t write_each(FlatWriter::Array array, Sink& sink, WriteValue write_value) {
  std::byte* next = sink.room().data();
  const std::byte* const end = next + sink.room().size();
  const std::size_t ahead = kValuesAhead * array.stride;
  std::uint64_t left = array.count;
  for (abi::Address at = array.at; left > 0; --left, at += array.stride) {
    abi::prefetch(at + (2 * ahead));
    abi::prefetch(abi::address_of(next) + kOutputAhead);
    std::byte* after = next;
    if (!write_value(at, left > kValuesAhead ? at + ahead : at, after, end)) break;
    next = after;
  }
  sink.advance_to(next);
  return array.count - left;
}

template <typename WriteValue>
[[gnu::noinline]] std::uint64_t write_each(FlatWriter::Table table, Sink& sink, WriteValue write_value) {
  std::byte* next = sink.room().data();
  const std::byte* const end = next + sink.room().size();
  const std::size_t count = table.nodes.size();
  std::size_t done = 0;
  for (; done < count && std::cmp_greater_equal(end - next, abi::kWord); ++done) {
    table.hashes->expect(table.nodes[std::min(done + (2 * kNodesAhead), count - 1)]);
    if (!abi::link_holds(table.nodes, done)) break;
    const abi::Address soon = table.nodes[std::min(done + kNodesAhead, count - 1)];
    std::byte* after = next + abi::kWord;
    if (!write_value(table.nodes[done] + table.element_offset, soon + table.element_offset, after, end)) break;
    abi::store(abi::address_of(next), table.hashes->next(table.nodes[done]));
    next = after;
  }
  sink.advance_to(next);
  return done;
}

}  // namespace

std::optional<FlatWriter> FlatWriter::of(const Steps& steps) {
  if (steps.size() > kMostPieces) return std::nullopt;
  FlatWriter writer;
  for (const Step& step : steps) {
    Piece& piece = writer.pieces_[writer.count_++];
    if (step.kind == Step::Kind::bytes || step.kind == Step::Kind::string) {
      piece = {step.kind == Step::Kind::bytes ? Piece::Kind::bytes : Piece::Kind::string, step.offset, 0, step.size};
      continue;
    }
    if (step.kind != Step::Kind::container) return std::nullopt;
    const abi::ContainerLayout& layout = step.shape<shape::Container>().layout;
    const Plan& element = step.shape<shape::Container>().element->get();
    if (layout.storage != abi::Storage::vector || !element.plain || element.size == 0) return std::nullopt;
    piece = {Piece::Kind::vector, step.offset + layout.first, step.offset + layout.second, element.size};
  }
  return writer;
}

[[gnu::always_inline]] inline bool FlatWriter::write_piece(const Piece& piece, abi::Address value, abi::Address soon,
                                                           std::byte*& next, const std::byte* end) {
  const auto room = static_cast<std::size_t>(end - next);
  abi::Address from = value + piece.offset;
  std::size_t size = piece.size;
  if (piece.kind == Piece::Kind::bytes) {
    if (size > room) return false;
  } else {
    const bool string = piece.kind == Piece::Kind::string;
    const abi::Address data = abi::load_word(from);
    size = string ? abi::load_word(from + abi::kWord) * piece.size : abi::load_word(value + piece.end_offset) - data;
    if (size + abi::kWord > room) return false;
    abi::prefetch(abi::load_word(soon + piece.offset));
    abi::store(abi::address_of(next), string ? format::length_word(from) : size / piece.size);
    next += abi::kWord;
    from = data;
  }
  abi::copy(next, abi::pointer_to<void>(from), size);
  next += size;
  return true;
}

// The same loop, compiled for one sequence of kinds.
template <FlatWriter::Piece::Kind... Kinds, typename Values>
bool FlatWriter::write_if_made_of(const Values& values, Sink& sink, std::uint64_t& done) const {
  if (!std::ranges::equal(std::span(pieces_.data(), count_), std::array{Kinds...}, {}, &Piece::kind)) return false;
  std::array<Piece, sizeof...(Kinds)> pieces;
  std::copy_n(pieces_.begin(), pieces.size(), pieces.begin());
  done =
      write_each(values, sink, [pieces](abi::Address value, abi::Address soon, std::byte*& next, const std::byte* end) {
        auto next_as = [piece = pieces.begin()](Piece::Kind kind) mutable {
          const Piece& known = *piece++;
          return Piece{kind, known.offset, known.end_offset, known.size};
        };
        return (write_piece(next_as(Kinds), value, soon, next, end) && ...);
      });
  return true;
}

// Steps have their bytes first, so these are all the values with one run of bytes, one buffer, or one of each.
template <typename Values>
std::uint64_t FlatWriter::write_any(const Values& values, Sink& sink) const {
  using enum Piece::Kind;
  std::uint64_t done = 0;
  if (write_if_made_of<bytes>(values, sink, done) || write_if_made_of<string>(values, sink, done) ||
      write_if_made_of<vector>(values, sink, done) || write_if_made_of<bytes, string>(values, sink, done) ||
      write_if_made_of<bytes, vector>(values, sink, done)) {
    return done;
  }
  const std::span pieces(pieces_.data(), count_);
  return write_each(values, sink,
                    [pieces](abi::Address value, abi::Address soon, std::byte*& next, const std::byte* end) {
                      for (const Piece& piece : pieces) {
                        if (!write_piece(piece, value, soon, next, end)) return false;
                      }
                      return true;
                    });
}

std::uint64_t FlatWriter::write(const Array& array, Sink& sink) const { return write_any(array, sink); }
std::uint64_t FlatWriter::write(const Table& table, Sink& sink) const { return write_any(table, sink); }

}  // namespace shipscan::native
