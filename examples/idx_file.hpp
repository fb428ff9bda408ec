// Reads the IDX files that MNIST and Fashion-MNIST come in, gzipped or not.
#pragma once

#include <zlib.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <vector>

struct IdxFile {
  std::vector<std::int64_t> shape;
  std::vector<std::uint8_t> bytes;
};

inline IdxFile read_idx(std::filesystem::path path) {
  if (!std::filesystem::is_regular_file(path)) path += ".gz";
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw std::runtime_error("cannot open " + path.string());
  const auto read = [&](void* into, std::size_t size) {
    if (gzfread(into, 1, size, file.get()) != size)
      throw std::runtime_error(path.string() + " is cut short or damaged");
  };

  constexpr std::uint8_t kUnsignedBytes = 8;
  constexpr std::int64_t kLargest = std::int64_t{1} << 30;
  std::array<std::uint8_t, 4> word{};
  read(word.data(), word.size());
  const int rank = word[3];
  if (word[0] != 0 || word[1] != 0 || word[2] != kUnsignedBytes || rank == 0) {
    throw std::runtime_error(path.string() + " is not an IDX file of bytes");
  }

  IdxFile idx;
  std::int64_t size = 1;
  for (int i = 0; i < rank; ++i) {
    read(word.data(), word.size());
    std::int64_t length = 0;
    for (const std::uint8_t byte : word) length = (length * 256) + byte;
    idx.shape.push_back(length);
    size *= length;
    if (size > kLargest) throw std::runtime_error(path.string() + " claims to hold more than a gigabyte");
  }
  idx.bytes.resize(size);
  read(idx.bytes.data(), idx.bytes.size());
  return idx;
}
