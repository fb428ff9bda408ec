// Writes many values that hold only plain bytes, strings and vectors of plain values, with their layout in registers
// and the memory fetched ahead. The bytes are those that Writer gives them one by one, if no pointer leads into them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "native/abi/memory.hpp"
#include "native/abi/node_hashes.hpp"
#include "native/pack/sink.hpp"
#include "native/pack/steps.hpp"

namespace shipscan::native {

/// Each write() takes values for as long as they fit into the sink's window, and returns how many it took. It also
/// stops at a node whose link has changed since the nodes were listed.
class FlatWriter {
 public:
  struct Array {
    abi::Address at;
    std::uint64_t count;
    std::size_t stride;
  };
  struct Table {
    std::span<const abi::Address> nodes;
    std::size_t element_offset;
    abi::NodeHashes* hashes;
  };

  /// Nothing unless values with these steps are flat.
  [[nodiscard]] static std::optional<FlatWriter> of(const Steps& steps);

  [[nodiscard]] std::uint64_t write(const Array& array, Sink& sink) const;
  [[nodiscard]] std::uint64_t write(const Table& table, Sink& sink) const;

 private:
  static constexpr std::size_t kMostPieces = 16;

  struct Piece {
    enum class Kind : std::uint8_t { bytes, string, vector };
    Kind kind;
    std::size_t offset;
    std::size_t end_offset;  // Of a vector's second pointer.
    std::size_t size;        // Of the bytes, or of one element.
  };

  template <typename Values>
  std::uint64_t write_any(const Values& values, Sink& sink) const;
  template <Piece::Kind... Kinds, typename Values>
  bool write_if_made_of(const Values& values, Sink& sink, std::uint64_t& done) const;
  static bool write_piece(const Piece& piece, abi::Address value, abi::Address soon, std::byte*& next,
                          const std::byte* end);

  std::array<Piece, kMostPieces> pieces_;
  std::size_t count_ = 0;
};

}  // namespace shipscan::native
