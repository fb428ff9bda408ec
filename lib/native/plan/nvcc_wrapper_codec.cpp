#include "native/plan/nvcc_wrapper_codec.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <stdexcept>
#include <utility>

#include "host/memory_probe.hpp"
#include "native/plan/record_plans.hpp"

namespace shipscan::native {
namespace {

using Mirror = WrapperLayout::Mirror;

// The stand-in is a row of words: the value of each dispatch pointer, then for each mirror the offset of its original
// in the closure, or this if the wrapper was moved from.
constexpr abi::Address kNoOriginal = ~abi::Address{0};

// nvcc and the host compiler each choose an order for the captures, so the original is found by its value.
abi::Address original_of(const Mirror& mirror, abi::Address wrapper, abi::Address closure) {
  host::MemoryProbe memory;
  for (const std::size_t candidate : mirror.candidates) {
    const auto equal = [&](const WrapperLayout::Bytes& part) {
      const abi::Address original = closure + candidate + part.offset;
      // A closure that cannot be read is reported where its pointer is followed.
      return !memory.readable(original, part.size) ||
             std::memcmp(abi::pointer_to<void>(original), abi::pointer_to<void>(wrapper + mirror.offset + part.offset),
                         part.size) == 0;
    };
    if (std::ranges::all_of(mirror.parts, equal)) return candidate;
  }
  throw std::runtime_error(
      "a captured pointer or handle was changed on the host, but not for kernels; ship the lambda before calling it");
}

std::shared_ptr<const void> save_wrapper(const WrapperLayout& layout, abi::Address wrapper) {
  const auto words = std::make_shared<std::vector<abi::Address>>();
  for (const abi::Address pointer : layout.dispatch_pointers) words->push_back(abi::load_word(pointer));
  if (std::ranges::count(*words, 0) == std::ssize(*words)) {
    throw std::runtime_error("another shared library has its own copy of the function that makes this lambda");
  }
  for (const Mirror& mirror : layout.mirrors) {
    const abi::Address closure = abi::load_word(wrapper + layout.closure_offset);
    words->push_back(closure != 0 ? original_of(mirror, wrapper, closure) : kNoOriginal);
  }
  return {words, words->data()};
}

void load_wrapper(const WrapperLayout& layout, abi::Address wrapper, abi::Address words) {
  const auto next_word = [&words] { return abi::load_word(std::exchange(words, words + abi::kWord)); };
  for (const abi::Address pointer : layout.dispatch_pointers) {
    const abi::Address function = next_word();
    // Another thread may be calling through one that is set already.
    if (function != 0 && abi::load_word(pointer) == 0) abi::store_word(pointer, function);
  }
  for (const Mirror& mirror : layout.mirrors) {
    const abi::Address original = next_word();
    const abi::Address closure = abi::load_word(wrapper + layout.closure_offset);
    for (const WrapperLayout::Bytes& part : mirror.parts) {
      void* copy = abi::storage_at(wrapper + mirror.offset + part.offset);
      if (original == kNoOriginal) {
        std::memset(copy, 0, part.size);
      } else {
        std::memcpy(copy, abi::pointer_to<void>(closure + original + part.offset), part.size);
      }
    }
  }
}

// A plan, and all that it points at.
class WrapperCodec {
 public:
  explicit WrapperCodec(const WrapperLayout& layout) {
    std::vector<Field> words(layout.dispatch_pointers.size() + layout.mirrors.size());
    for (std::size_t i = 0; i < words.size(); ++i) {
      words[i] = {i < layout.dispatch_pointers.size() ? &function_ : &number_, i * abi::kWord};
    }
    stand_in_ = plan_of_fields(words, words.size() * abi::kWord);
    stand_in_.alignment = abi::kWord;

    const auto leave = [](void* /*object*/) {};
    codec_ = {
        .value = {{}, 0, 1, leave},
        .stand_in = {{}, stand_in_.size, stand_in_.alignment, leave},
        .polymorphic = false,
        .save = [layout](const void* wrapper) { return save_wrapper(layout, abi::address_of(wrapper)); },
        .load = [layout](const detail::Storage& wrapper,
                         void* saved) { load_wrapper(layout, abi::address_of(wrapper.at), abi::address_of(saved)); }};
  }
  WrapperCodec(const WrapperCodec&) = delete;
  WrapperCodec& operator=(const WrapperCodec&) = delete;

  [[nodiscard]] const Plan& plan() const { return plan_; }

 private:
  Plan function_{
      .type = {}, .shape = shape::Code{shape::Code::Kind::function}, .size = abi::kWord, .data_size = abi::kWord};
  Plan number_{.type = {}, .size = abi::kWord, .data_size = abi::kWord, .plain = true};
  Plan stand_in_;
  LazyPlan lazy_stand_in_{[this]() -> const Plan& { return stand_in_; }};
  detail::Codec codec_{};
  Plan plan_{.type = {}, .shape = shape::Coded{&codec_, &lazy_stand_in_}};
};

}  // namespace

const Plan& wrapper_codec(const WrapperLayout& layout) {
  // One entry for each lambda in the program, however often the planner starts afresh.
  static auto* const codecs = new std::map<WrapperLayout, WrapperCodec>;
  return codecs->try_emplace(layout, layout).first->second.plan();
}

}  // namespace shipscan::native
