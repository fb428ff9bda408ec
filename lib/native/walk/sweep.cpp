#include "native/walk/sweep.hpp"

#include <algorithm>
#include <utility>

#include "native/plan/wire.hpp"
#include "native/walk/plain_bytes.hpp"

namespace shipscan::native {
namespace {

constexpr std::uint64_t kBig = core::SizeTree::kBigElementBytes;
constexpr std::size_t kBytesAhead = 2048;
static_assert(kBig <= Coverage::kLargestSmall);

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

// The commonest element has one string. With that string's layout in registers, the loop takes half the time.
[[gnu::noinline, gnu::flatten]] std::uint64_t Sweep::take_with_one_string(abi::Address at, std::uint64_t count,
                                                                          const Tools& tools) {
  const std::size_t stride = element_->size;
  Buffer string = buffers_.front();
  string.element = nullptr;
  string.unit = 1;
  const Tools own = tools;
  std::uint64_t taken = 0;
  for (; taken < count; ++taken, at += stride) {
    abi::prefetch(at + kBytesAhead);
    if (std::uint64_t room = kBig - stride; !take_buffer(string, at, room, own)) break;
  }
  buffers_.front().bytes = string.bytes;
  return taken;
}

[[gnu::flatten]] std::uint64_t Sweep::take(abi::Address at, std::uint64_t count, const Tools& tools) {
  const bool one_string = buffers_.size() == 1 && buffers_.front().element == nullptr && buffers_.front().unit == 1;
  if (one_string && count > 1) return take_with_one_string(at, count, tools);
  const std::size_t stride = element_->size;  // No less than what the element costs without its buffers.
  for (std::uint64_t taken = 0; taken < count; ++taken, at += stride) {
    if (count > 1) abi::prefetch(at + kBytesAhead);
    std::uint64_t room = kBig - stride;
    for (Buffer& buffer : buffers_) {
      if (take_buffer(buffer, at, room, tools)) continue;
      give_back(at, &buffer, tools.claims);
      return taken;
    }
  }
  return count;
}

[[gnu::noinline]] void Sweep::give_back(abi::Address element, const Buffer* end, Claims& claims) {
  for (Buffer* buffer = buffers_.data(); buffer != end; ++buffer) {
    const Contents contents = contents_of(*buffer, element).value();
    claims.give_back(contents.claimed);
    buffer->bytes -= contents.bytes;
  }
}

}  // namespace shipscan::native
