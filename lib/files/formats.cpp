#include "files/formats.hpp"

#include "files/refusals.hpp"
#include "files/safetensors.hpp"

namespace shipscan::files {

std::string read_file(const Source& source, Breakdown& breakdown) {
  if (source.size() == 0) throw Unsupported("the file is empty");
  const std::uint64_t total = breakdown.total() + source.size();
  Stream stream(source);
  if (!is_safetensors(stream.peek(16))) throw Unsupported("unknown format");
  read_safetensors(stream, breakdown);
  breakdown.fill_to(total);
  return "safetensors";
}

}  // namespace shipscan::files
