// What pack() and unpack() are measured against, each set up as a user who cares for speed would do it. Every save
// writes into a buffer that is already large enough.
#pragma once

#include <boost/archive/binary_oarchive.hpp>
#include <boost/serialization/array_wrapper.hpp>
#include <boost/serialization/string.hpp>
#include <boost/serialization/unordered_map.hpp>
#include <boost/serialization/vector.hpp>
#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/unordered_map.hpp>
#include <cereal/types/vector.hpp>
#include <cstddef>
#include <cstring>
#include <istream>
#include <ostream>
#include <streambuf>
#include <string>
#include <unordered_map>
#include <vector>

#include "workloads.hpp"

namespace workloads {

// With a version, cereal would look the type up in a table for each element.
template <typename Archive>
void serialize(Archive& archive, Record& record) {
  archive(record.path, record.label, record.box);
}

// Boost's form always has that parameter. The macros below turn its versions and its tracking off.
inline void serialize(boost::archive::binary_oarchive& archive, Record& record, unsigned /*version*/) {
  archive << record.path << record.label << boost::serialization::make_array(record.box.data(), record.box.size());
}

}  // namespace workloads

BOOST_CLASS_IMPLEMENTATION(workloads::Record, boost::serialization::object_serializable)
BOOST_CLASS_TRACKING(workloads::Record, boost::serialization::track_never)

namespace peers {

using Bytes = std::vector<std::byte>;

/// A stream buffer that only copies.
class InMemory final : public std::streambuf {
 public:
  explicit InMemory(Bytes& bytes) : next_(bytes.data()) {}

 protected:
  std::streamsize xsputn(const char* from, std::streamsize size) override {
    std::memcpy(next_, from, static_cast<std::size_t>(size));
    next_ += size;
    return size;
  }

  std::streamsize xsgetn(char* to, std::streamsize size) override {
    std::memcpy(to, next_, static_cast<std::size_t>(size));
    next_ += size;
    return size;
  }

 private:
  std::byte* next_;
};

// In a file this large, GCC stops inlining the archives' small functions, which doubles cereal's time. Hence `flatten`.

template <typename T>
[[gnu::flatten]] void cereal_save(const T& object, Bytes& bytes) {
  InMemory memory(bytes);
  std::ostream out(&memory);
  cereal::BinaryOutputArchive{out}(object);
}

template <typename T>
[[gnu::flatten]] T cereal_load(Bytes& bytes) {
  InMemory memory(bytes);
  std::istream in(&memory);
  T copy;
  cereal::BinaryInputArchive{in}(copy);
  return copy;
}

template <typename T>
[[gnu::flatten]] void boost_save(const T& object, Bytes& bytes) {
  InMemory memory(bytes);
  boost::archive::binary_oarchive archive(memory, boost::archive::no_header | boost::archive::no_codecvt);
  archive << object;
}

// The hand-written loops check nothing, not even the room that is left, and keep no checksum.

template <typename T>
std::byte* put(std::byte* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
  return to + sizeof value;
}

template <typename Buffer>
std::byte* put_buffer(std::byte* to, const Buffer& buffer) {
  const std::size_t size = buffer.size() * sizeof buffer[0];
  to = put(to, buffer.size());
  std::memcpy(to, buffer.data(), size);
  return to + size;
}

inline void loop_save(const std::vector<workloads::Record>& records, Bytes& bytes) {
  std::byte* to = put(bytes.data(), records.size());
  for (const auto& [path, label, box] : records) to = put(put(put_buffer(to, path), label), box);
}

inline void loop_save(const std::unordered_map<std::string, int>& vocab, Bytes& bytes) {
  std::byte* to = put(bytes.data(), vocab.size());
  for (const auto& [word, number] : vocab) to = put(put_buffer(to, word), number);
}

inline void loop_save(const std::vector<std::vector<float>>& buffers, Bytes& bytes) {
  std::byte* to = put(bytes.data(), buffers.size());
  for (const std::vector<float>& buffer : buffers) to = put_buffer(to, buffer);
}

}  // namespace peers
