// What a pickle would build, as inert records: a call is a value that holds its callable and its arguments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shipscan::files::pickle {

using ValueId = std::uint32_t;
using SlotId = std::uint32_t;

/// Stands for a missing value or slot. It can be looked into like any other value, and holds nothing.
inline constexpr std::uint32_t kNothing = 0;

enum class Kind : std::uint8_t {
  none,
  boolean,
  integer,
  real,
  text,
  bytes,
  global,  ///< Its text is "module.name".
  tuple,
  list,
  dict,
  set,
  object,
  persistent,
};

struct Value {
  std::uint64_t bytes = 0;   ///< What its own opcodes cost in the file.
  std::uint64_t number = 0;  ///< An integer's value; for text and bytes, what the content alone costs.
  SlotId first = kNothing;
  SlotId last = kNothing;
  std::uint32_t elements = 0;  ///< Items and keys. For a scalar that stands for a run of them, their number.
  std::uint32_t text_offset = 0;
  std::uint16_t text_length = 0;
  Kind kind = Kind::none;
  bool shared = false;  ///< It can be referred to again.
};

enum class Role : std::uint8_t {
  callable,
  arguments,
  state,
  item,
  key,  ///< Always followed by its value.
  value,
  data,     ///< What joblib writes between opcodes.
  support,  ///< Bytes, but no name of the user's.
};

/// A value on the machine's stack.
struct Reference {
  ValueId value = kNothing;
  std::uint16_t bytes = 0;  ///< What it costs to refer to the value again.
  bool again = false;
};

/// A value in the place where another holds it.
struct Slot {
  Reference reference;
  SlotId next = kNothing;
  Role role = Role::item;
};

class Graph {
 public:
  ValueId add(Kind kind, std::string_view text = {});
  void attach(ValueId holder, Role role, Reference reference);

  /// Forgets the values from `first` on, to which nothing may refer.
  void drop_from(ValueId first) { values_.resize(first); }

  [[nodiscard]] std::size_t size() const { return values_.size(); }
  [[nodiscard]] Value& operator[](ValueId id) { return values_[id]; }
  [[nodiscard]] const Value& operator[](ValueId id) const { return values_[id]; }
  [[nodiscard]] const Slot& slot(SlotId id) const { return slots_[id]; }

  /// Empty if the text was too long to be a name.
  [[nodiscard]] std::string_view text(ValueId id) const {
    return std::string_view(texts_).substr(values_[id].text_offset, values_[id].text_length);
  }

  // Each of these looks at a few dozen slots at most, so asking about one shared value again and again stays cheap.
  [[nodiscard]] ValueId part(ValueId holder, Role role) const;
  [[nodiscard]] ValueId item(ValueId sequence, std::size_t position) const;
  [[nodiscard]] ValueId entry(ValueId dict, std::string_view key) const;
  [[nodiscard]] ValueId argument(ValueId call, std::size_t position) const {
    return item(part(call, Role::arguments), position);
  }

  /// The name of the global that `call` calls; empty if it is no such call.
  [[nodiscard]] std::string_view callee(ValueId call) const;

  /// A tuple of sizes, such as a shape.
  [[nodiscard]] std::optional<std::vector<std::uint64_t>> sizes(ValueId tuple) const;

 private:
  std::deque<Value> values_{1};
  std::deque<Slot> slots_{1};
  std::string texts_;
};

}  // namespace shipscan::files::pickle
