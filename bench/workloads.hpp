// The C++ benchmark workloads. Each function builds one object to be shipped.
// Peers need a serialize() for Record; shipscan must work without one.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <unordered_map>
#include <vector>

namespace workloads {

struct Record {
  std::string path;
  int label;
  std::array<float, 4> box;
};

// A dataset index: many small structs, each owning a heap string.
inline std::vector<Record> records(std::size_t count = 1'000'000) {
  std::vector<Record> out;
  out.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    out.push_back({"train/images/" + std::to_string(10'000'000 + i) + ".jpg",
                   static_cast<int>(i % 1000),
                   {static_cast<float>(i), 1, 2, 3}});
  }
  return out;
}

// A vocabulary: a node-based container.
inline std::unordered_map<std::string, int> vocab(std::size_t count = 1'000'000) {
  std::unordered_map<std::string, int> out;
  for (std::size_t i = 0; i < count; ++i) out.emplace("token" + std::to_string(i), static_cast<int>(i));
  return out;
}

// Weights: 512 MiB in 64 flat buffers.
inline std::vector<std::vector<float>> bulk(std::size_t buffers = 64) {
  return {buffers, std::vector<float>(std::size_t{2} << 20, 1.0F)};
}

}  // namespace workloads
