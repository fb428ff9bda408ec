#include "native/walk/elements.hpp"

#include "core/path.hpp"

namespace shipscan::native {
namespace {

const shape::Container* text_key(const Plan& pair) {
  const auto* record = pair.as<shape::Record>();
  if (record == nullptr || record->steps.empty() || record->steps.front().offset != 0) return nullptr;
  const Plan& key = *record->steps.front().plan;
  return key.identity == "std::string" || key.identity == "std::string_view" ? key.as<shape::Container>() : nullptr;
}

// No other key is shown, and a stale one is best not handed on.
bool is_printable(abi::Address text, std::size_t length) {
  for (std::size_t i = 0; i < length; ++i) {
    if (abi::load<unsigned char>(text + i) < ' ') return false;
  }
  return true;
}

}  // namespace

const core::Type& mapped_type(const Plan& pair) {
  if (const auto* record = pair.as<shape::Record>()) {
    for (const auto* fields : {&record->steps, &record->plain_fields}) {
      if (!fields->empty() && fields->back().offset > 0) return fields->back().plan->type;
    }
  }
  return pair.type;
}

bool has_few_keys(const shape::Container& container, abi::Address at) {
  return container.kind == shape::Container::Kind::map && abi::associative_size(container.layout, at) <= kFewKeys;
}

core::Element map_element(const Plan& pair, abi::Address at, std::uint64_t position, bool few_keys,
                          host::MemoryProbe& memory) {
  constexpr std::size_t kLongestKey = 4 * core::kLongestName;
  core::Element element{position};
  if (const shape::Container* key = text_key(pair)) {
    const abi::Address text = abi::load_word(at + key->layout.first);
    const std::size_t length = abi::load_word(at + key->layout.second);
    if (length <= kLongestKey && memory.readable(text, length) && is_printable(text, length))
      element.key = abi::text_at(text, length);
    element.own_row = few_keys && core::looks_like_name(element.key);
  }
  return element;
}

}  // namespace shipscan::native
