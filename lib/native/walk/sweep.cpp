#include "native/walk/sweep.hpp"

#include <algorithm>
#include <utility>

#include "native/abi/libstdcxx_build.hpp"
#include "native/plan/wire.hpp"
#include "native/walk/plain_bytes.hpp"
#include "native/walk/word_set.hpp"

namespace shipscan::native {
namespace {

constexpr std::uint64_t kBig = core::SizeTree::kBigElementBytes;
constexpr std::size_t kBytesAhead = 8192;
static_assert(kBig <= Coverage::kLargestSmall);

// Takes strings of chars for as long as their text lies in place, or is short and lies in the readable chunk that has
// `bitmap`, which may be null. It makes no call, so all that it needs stays in registers.
[[gnu::noinline]] std::uint64_t take_near(abi::Address string, std::uint64_t count, std::size_t stride,
                                          abi::Address chunk, Bitmap* bitmap, std::uint64_t& bytes) {
  constexpr std::uint64_t kLongest = (kBig / 2) - 1;
  const abi::Address limit = bitmap != nullptr ? Bitmap::kChunk : 0;
  std::uint64_t sum = 0;
  std::uint64_t left = count;
  for (; left > 0; --left, string += stride) {
    abi::prefetch(string + kBytesAhead);
    const abi::Address text = abi::load_word(string);
    const std::uint64_t length = abi::load_word(string + abi::kWord);
    if (text == abi::local_text(string)) {
      if (length >= abi::kLocalStringBytes) break;
    } else {
      const abi::Address offset = text - chunk;
      if (length - 1 >= kLongest || offset >= limit || offset + length >= limit) break;
      if (!bitmap->take({offset, offset + length + 1})) break;
    }
    sum += length;
  }
  bytes += sum;
  return count - left;
}

}  // namespace

struct Sweep::Recording {
  core::Recorder& recorder;
  std::uint64_t count;
  const std::function<void(const Plan&)>& shipped;
  Buffer* next;
};

std::optional<Sweep> Sweep::of(const Plan& element) {
  Sweep sweep(element);
  if (element.size == 0 || element.size > kBig / 2 || !sweep.add_buffers(element, 0)) return std::nullopt;
  return sweep;
}

// NOLINTBEGIN(misc-no-recursion): as deep as types are nested by value
bool Sweep::add_buffers(const Plan& plan, std::size_t offset) {
  if (plan.scanned_in_bulk) return false;
  if (plan.plain) return !plan.raw_storage;
  if (plan.hinted || !plan.declaration.empty()) return false;
  if (const auto* record = plan.as<shape::Record>()) {
    const auto is_flat = [&](const Field& field) {
      return field.extent == nullptr && add_buffers(*field.plan, offset + field.offset);
    };
    return record->virtual_bases.empty() && std::ranges::all_of(record->plain_fields, is_flat) &&
           std::ranges::all_of(record->steps, is_flat);
  }
  const auto* container = plan.as<shape::Container>();
  const bool string = container != nullptr && container->kind == shape::Container::Kind::string;
  if (container == nullptr || (!string && container->layout.storage != abi::Storage::vector)) return false;
  const Plan& element = container->element->get();
  buffers_.push_back({offset, offset + container->layout.first, offset + container->layout.second, plan.size,
                      element.size, string ? nullptr : &element});
  return element.plain && element.size > 0 && !element.scanned_in_bulk;
}

void Sweep::record(const Plan& plan, Recording& recording) {
  auto& [recorder, count, shipped, next] = recording;
  if (plan.plain) return record_plain(recorder, plan, count, count * plan.data_size);
  if (const auto* whole = plan.as<shape::Record>()) {
    recorder.add_bytes(count * unnamed_bytes(*whole));
    for (const auto* fields : {&whole->plain_fields, &whole->steps}) {
      for (const Field& field : *fields) {
        if (field.edge != nullptr) recorder.enter(*field.edge, field.plan->type, count);
        record(*field.plan, recording);
        if (field.edge != nullptr) recorder.leave();
      }
    }
    return;
  }
  Buffer& buffer = *next++;
  const std::uint64_t bytes = std::exchange(buffer.bytes, 0);
  recorder.add_bytes((count * wire::kLength) + (buffer.element == nullptr ? bytes : 0));
  if (buffer.element == nullptr || bytes == 0) return;
  shipped(*buffer.element);
  recorder.add_items(bytes / buffer.unit);
  record_plain_elements(recorder, *plan.as<shape::Container>()->edge, *buffer.element, bytes / buffer.unit);
}
// NOLINTEND(misc-no-recursion)

void Sweep::record(core::Recorder& recorder, std::uint64_t count, const std::function<void(const Plan&)>& shipped) {
  Recording recording{recorder, count, shipped, buffers_.data()};
  record(*element_, recording);
}

// Nothing if it is large or makes no sense.
std::optional<Sweep::Contents> Sweep::contents_of(const Buffer& buffer, abi::Address element) {
  const abi::Address data = abi::load_word(element + buffer.first);
  const abi::Address second = abi::load_word(element + buffer.second);
  if (buffer.element != nullptr) {
    if (second < data || second - data >= kBig || (second - data) % buffer.unit != 0) return std::nullopt;
    return Contents{{data, second}, second - data};
  }
  if (second >= kBig) return std::nullopt;
  const std::uint64_t bytes = second * buffer.unit;
  const abi::Address inside = data - (element + buffer.offset);
  if (bytes == 0 || (inside < buffer.size && bytes <= buffer.size - inside)) return Contents{{}, bytes};
  return Contents{{data, data + bytes + buffer.unit}, bytes};
}

bool Sweep::take_buffer(Buffer& buffer, abi::Address element, std::uint64_t& room, const Tools& tools) {
  const std::optional<Contents> contents = contents_of(buffer, element);
  if (!contents || contents->bytes >= room) return false;
  const abi::Range range = contents->claimed;
  if (range.size() > 0 && !(tools.memory.readable(range.begin, range.size()) && tools.claims.take(range, true))) {
    return false;
  }
  if (buffer.element != nullptr && range.begin != 0) {
    const bool full = abi::load_word(element + buffer.second + abi::kWord) == range.end;
    tools.ledger.note_end({range.end, range.size() > 0 ? buffer.element : nullptr, full ? range.size() : 0});
    if (range.size() > 0) tools.ledger.note_byte_array(range);
  }
  room -= contents->bytes;
  buffer.bytes += contents->bytes;
  return true;
}

bool Sweep::take_element(abi::Address at, const Tools& tools) {
  std::uint64_t room = kBig - element_->size;  // The size is no less than what the element costs without its buffers.
  for (Buffer& buffer : buffers_) {
    if (take_buffer(buffer, at, room, tools)) continue;
    give_back(at, &buffer, tools.claims);
    return false;
  }
  return true;
}

// The commonest element has one string, whose text lies in place or near that of the one before.
[[gnu::noinline]] std::uint64_t Sweep::take_with_one_string(abi::Address at, std::uint64_t count, const Tools& tools) {
  const std::size_t stride = element_->size;
  Buffer& string = buffers_.front();
  for (std::uint64_t left = count; left > 0; --left, at += stride) {
    const abi::Address text = abi::load_word(at + string.first);
    if (!take_element(at, tools)) return count - left;
    const abi::Address chunk = text / Bitmap::kChunk * Bitmap::kChunk;
    Bitmap* bitmap =
        tools.memory.in_latest(chunk, Bitmap::kChunk) ? tools.claims.open_bitmap(text / Bitmap::kChunk) : nullptr;
    const std::uint64_t taken = take_near(at + stride + string.offset, left - 1, stride, chunk, bitmap, string.bytes);
    left -= taken;
    at += taken * stride;
  }
  return count;
}

[[gnu::flatten]] std::uint64_t Sweep::take(abi::Address at, std::uint64_t count, const Tools& tools) {
  const bool one_string = buffers_.size() == 1 && buffers_.front().element == nullptr && buffers_.front().unit == 1;
  if (one_string && count > 1) return take_with_one_string(at, count, tools);
  const std::size_t stride = element_->size;
  for (std::uint64_t taken = 0; taken < count; ++taken, at += stride) {
    if (count > 1) abi::prefetch(at + kBytesAhead);
    if (!take_element(at, tools)) return taken;
  }
  return count;
}

[[gnu::flatten]] bool Sweep::take_all(std::span<const abi::Address> nodes, std::size_t links, const Tools& tools) {
  const WordSet sorted(nodes);
  const std::size_t size = links + element_->size;
  const PointerLedger::Mark mark = tools.ledger.mark();
  std::uint64_t taken = 0;
  const bool took_all = sorted.all_of([&](abi::Address node) {
    abi::prefetch(node + kBytesAhead);
    if (!tools.memory.readable(node, size) || !tools.claims.take({node, node + size}, false)) return false;
    if (!take_element(node + links, tools)) {
      tools.claims.give_back({node, node + size}, false);
      return false;
    }
    ++taken;
    return true;
  });
  if (took_all) return true;
  tools.ledger.rewind(mark);
  sorted.all_of([&](abi::Address node) {
    if (taken-- == 0) return false;
    tools.claims.give_back({node, node + size}, false);
    give_back(node + links, buffers_.data() + buffers_.size(), tools.claims);
    return true;
  });
  return false;
}

[[gnu::noinline]] void Sweep::give_back(abi::Address element, const Buffer* end, Claims& claims) {
  for (Buffer* buffer = buffers_.data(); buffer != end; ++buffer) {
    const Contents contents = contents_of(*buffer, element).value();
    claims.give_back(contents.claimed, true);
    buffer->bytes -= contents.bytes;
  }
}

}  // namespace shipscan::native
