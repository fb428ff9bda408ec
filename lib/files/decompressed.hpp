// The content of compressed data, as a Source. Nothing is unpacked to disk and only the latest pages stay in memory, so
// going back further, as from a zip archive's directory to its first entry, decompresses some of the data again.
#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "files/decoder.hpp"
#include "files/offset_map.hpp"
#include "files/source.hpp"

namespace shipscan::files {

class Decompressed final : public Source {
 public:
  /// `whole` must hold all of `range`, and outlive this.
  Decompressed(const Source& whole, Range range, Encoding encoding);

  [[nodiscard]] std::uint64_t reach(std::uint64_t offset) const override;
  void expect(std::uint64_t offset) const override;
  [[nodiscard]] std::uint64_t place(std::uint64_t offset) const override;
  [[nodiscard]] Range extent() const override { return packed_.extent(); }
  [[nodiscard]] bool compressed() const override { return true; }

 private:
  struct Cursor {
    std::unique_ptr<Decoder> decoder;
    std::uint64_t page = 0;  // The next that it produces.
  };

  void copy(std::uint64_t offset, std::span<char> into) const override;

  void advance() const;
  void decode_new_page() const;
  void keep_checkpoint() const;
  [[nodiscard]] Cursor take_cursor_before(std::uint64_t page) const;
  [[nodiscard]] const std::string& page_at(std::uint64_t page) const;
  void keep_page(std::uint64_t page) const;

  Slice packed_;
  Encoding encoding_;

  // All else is what has been learnt of the content so far.
  mutable Cursor lead_;  // The first through the data. It has no decoder once it is at the end.
  mutable std::uint64_t known_ = 0;
  mutable std::exception_ptr failure_;
  mutable OffsetMap map_;
  mutable std::vector<Cursor> followers_;  // The one that was used last is at the back.
  mutable std::vector<Cursor> checkpoints_;
  mutable std::uint64_t checkpoint_pages_ = 256;  // How far apart they are. It doubles when there are too many.
  mutable std::string page_;                      // The one being decoded.
  mutable std::map<std::uint64_t, std::string> pages_;
  mutable std::deque<std::uint64_t> page_order_;
};

}  // namespace shipscan::files
