// The checks of unpack(). A payload is for one build only, so an input is a list of changes to one that is made here.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <shipscan/shipscan.hpp>
#include <span>
#include <string>
#include <vector>

#include "native/abi/checksum.hpp"
#include "native/abi/memory.hpp"
#include "native/pack/checked_payload.hpp"
#include "require.hpp"

namespace {

using Bytes = std::vector<std::byte>;
namespace native = shipscan::native;

struct Counter {
  long value;
};

// It needs a library and a declaration.
struct Task {
  const char* (*name_of)(int) = &sigabbrev_np;
  Counter counter{7};
  std::string text = "text";
};

Bytes pack_task() {
  shipscan::declare_codec<Counter>([](const Counter& counter) { return counter.value; },
                                   [](long value) { return Counter{value}; });
  return shipscan::pack(Task());
}

// The first byte adds to the length, and each two after it are a position and the bits to flip there.
Bytes changed(Bytes bytes, std::span<const std::uint8_t> changes) {
  if (changes.empty()) return bytes;
  bytes.resize(static_cast<std::uint8_t>(bytes.size() + changes[0]));
  for (std::size_t i = 1; i + 1 < changes.size() && !bytes.empty(); i += 2) {
    bytes[changes[i] % bytes.size()] ^= std::byte{changes[i + 1]};
  }
  return bytes;
}

void seal(Bytes& bytes) {
  native::format::Header header;
  if (bytes.size() < sizeof header) return;
  std::memcpy(static_cast<void*>(&header), bytes.data(), sizeof header);
  header.size = bytes.size();
  header.checksum = shipscan::abi::checksum_of(bytes.data() + sizeof header, bytes.size() - sizeof header);
  header.checksum = shipscan::abi::checksum_of(&header, sizeof header);
  std::memcpy(bytes.data(), &header, sizeof header);
}

template <typename Read>
bool accepts(Read read) {
  try {
    read();
    return true;
  } catch (const shipscan::BadPayload&) {
    return false;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const Bytes kWhole = pack_task();
  Bytes bytes = changed(kWhole, {data, size});
  const auto unpack = [&bytes] { require(shipscan::unpack<Task>(bytes)->counter.value == 7, "it arrives"); };
  require(accepts(unpack) == (bytes == kWhole), "exactly the whole payload is accepted");

  // With a right checksum, the checks behind it are reached too. The contents are trusted, and so are not read.
  seal(bytes);
  const auto planner = native::Planner::current();
  const native::Plan& root = planner->for_anchor(shipscan::abi::address_of(shipscan::detail::root_anchor<Task>()));
  const bool admitted = accepts([&] { static_cast<void>(native::check_payload(bytes, *planner, root)); });
  require(admitted || bytes != kWhole, "sealing changes nothing in a whole payload");
  return 0;
}
