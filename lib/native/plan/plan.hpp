// A plan says, for one type, where its bytes are and which of them need care. It is made once from the debug info and
// never changes, so any number of threads can follow it with no lock and no further use of libdw.
#pragma once

#include <shipscan/codec.hpp>
#include <shipscan/declare.hpp>
#include <shipscan/detail/collection.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "core/labels.hpp"
#include "native/abi/libstdcxx.hpp"
#include "native/plan/key_order.hpp"

namespace shipscan::dwarf {
class Module;
}  // namespace shipscan::dwarf

namespace shipscan::native {

struct Plan;
struct AdapterRule;

/// The plan of what a type points at. It is made at first use, since types refer to each other in cycles and most
/// pointers in a big program are never followed.
class LazyPlan {
 public:
  explicit LazyPlan(std::function<const Plan&()> make) : make_(std::move(make)) {}

  [[nodiscard]] const Plan& get() const {
    const Plan* plan = plan_.load(std::memory_order_acquire);
    if (plan == nullptr) plan_.store(plan = &make_(), std::memory_order_release);
    return *plan;
  }

 private:
  std::function<const Plan&()> make_;
  mutable std::atomic<const Plan*> plan_ = nullptr;
};

/// A member or a base.
struct Field {
  const Plan* plan = nullptr;
  std::size_t offset = 0;
  const core::Edge* edge = nullptr;        ///< Null if paths pass through it, as through a base.
  const detail::Extent* extent = nullptr;  ///< Declared by the user; takes the object that has the field.
  bool is_base = false;
};

/// Words that a plan copies as they are, but that could hold an address.
struct AddressSlot {
  enum class Kind : std::uint8_t {
    nested,        ///< Those of `count` values of another plan. For the other kinds, `count` is that of the words.
    address_type,  ///< Declared as uintptr_t or intptr_t.
    address_name,  ///< An integer that is named like a pointer.
    number,        ///< Any other 64-bit integer.
    storage,       ///< Bytes that are aligned for a pointer.
    bytes,         ///< A library's other bytes,
    text,          ///< and its characters.
  };

  Kind kind;
  std::size_t offset;
  std::uint64_t count;
  const Plan* plan;
  const core::Edge* edge;  ///< Null if paths pass through it.
  bool in_library = false;
  bool may_be_small = false;   ///< Its type leaves no doubt, even among everyday numbers.
  bool for_arguments = false;  ///< A template may keep values without pointers there, and leave the rest unset.
};

namespace shape {

/// Numbers, and anything else whose bytes are its whole value and that has no parts worth naming.
struct Bytes {};

struct Record {
  /// One virtual base further: from a sub-object at `offset`, through the slot in its virtual table.
  struct Hop {
    std::size_t offset;
    std::size_t slot;
  };
  struct VirtualBase {
    const Plan* plan;
    std::vector<Hop> route;
  };

  std::vector<abi::Range> runs{};            ///< Offsets of the bytes that are copied as they are.
  std::vector<Field> plain_fields{};         ///< The names within the runs. Bit-fields have none.
  std::vector<Field> steps{};                ///< The fields that need care, in order.
  std::vector<VirtualBase> virtual_bases{};  ///< Direct and indirect, each once. Only a complete object has them.
};

struct Array {
  const Plan* element;
  std::uint64_t count;
  const core::Edge* edge;
};

/// std::optional and std::variant. An index outside `alternatives`, or a null plan there, means that it is empty.
struct Choice {
  std::size_t index_offset;
  std::size_t index_width;
  std::vector<Field> alternatives;
};

struct Container {
  enum class Kind : std::uint8_t { owner, view, string, map };
  Kind kind;
  abi::ContainerLayout layout;
  const LazyPlan* element;
  const core::Edge* edge;
  std::shared_ptr<const KeyOrder> keys{};  ///< Of a map or a set.
  bool ordered_by_address = false;         ///< It is the heap of a priority_queue of pointers.
};

/// A library's container, which says by itself where its elements are.
struct Collection {
  const detail::Collection* access;
  const LazyPlan* element;
  const core::Edge* edge;
  const Plan* members;  ///< The plan that it would have otherwise, for a value that borrows its elements.

  [[nodiscard]] bool borrows(abi::Address at) const {
    return access->borrows != nullptr && access->borrows(abi::pointer_to<void>(at));
  }
};

struct Pointer {
  enum class Kind : std::uint8_t {
    reference,  ///< Also a captured `this`: one object, never null.
    raw,
    unique,        ///< Owns one object, which travels right behind it.
    counted,       ///< The same, inside a shared pointer's control block.
    unique_array,  ///< Owns an unknown number, from new[].
    buffer,        ///< Owns an unknown number, from malloc().
    custom,        ///< Has a deleter of the user's: one object if it is a class, else unknown.
    custom_free,   ///< The same, with a deleter that takes a `void*` and is named after free().
  };
  Kind kind;
  const LazyPlan* target;
};

/// std::shared_ptr and std::weak_ptr.
struct Shared {
  std::size_t block_offset;
  const LazyPlan* target;
  bool weak;
  bool array;
};

/// std::function and std::any.
struct Erased {
  std::size_t manager_offset;
  std::string_view manager_name;
  abi::Address (*target)(abi::Address manager, abi::Address object);
  void (*destroy)(abi::Address manager, abi::Address object);
  std::size_t storage_offset;  ///< Of the value, or of the pointer to it.
  std::size_t invoker_offset;  ///< 0 if it has none.
};

/// A pointer to a function, a member function or a virtual table.
struct Code {
  enum class Kind : std::uint8_t { function, method, vtable };
  Kind kind;
};

/// An integer whose name or typedef says that it is a file descriptor.
struct Descriptor {
  std::int64_t lowest;
};

/// A resource of this process. With no test it is always live, and a pointer to it is never followed.
struct Handle {
  core::Problem problem;
  detail::LiveTest is_live;
  abi::Address last_constant = 0;  ///< Pointers up to this value are constants that mean the same everywhere.
  bool has_members = false;        ///< One that is not live is an ordinary class.
  const Plan* closed = nullptr;    ///< How one that is not live travels. Null: as its bytes.
};

/// A standard type that is constructed from its text, such as a path, and from a few bytes of settings.
struct Text {
  static constexpr std::size_t kMostSettings = 64;

  abi::Range (*text)(const void* object);
  std::size_t settings_size;
  void (*save_settings)(const void* object, void* settings);
  void (*construct)(void* object, std::string_view text, const void* settings);
  void (*destroy)(void* object);
  bool (*has_own_locale)(const void* object);
};

/// A class with a codec.
struct Coded {
  const detail::Codec* codec;
  const LazyPlan* stand_in;
  std::size_t base_offset = 0;  ///< Of the class that the codec is for.
};

/// A member that is left behind, and made anew on the receiver.
struct Rebuilt {
  const detail::Rebuild* rebuild;
};

/// A union with a member that needs care. Nothing says which member is in use.
struct Union {};

/// A type that an adapter, such as LibTorch's, reads through the library's own interface.
struct Adapted {
  const AdapterRule* rule;
  std::size_t type_index;
  std::vector<const LazyPlan*> arguments;  ///< Its template's type arguments.
};

/// A type that cannot be read.
struct Refused {
  core::Problem problem;
  bool incomplete = false;  ///< `void`, or a class with no definition anywhere.
};

}  // namespace shape

/// Whatever follows plans visits this with one overload for each shape, so a new one does not compile until all have
/// it.
using Shape =
    std::variant<shape::Bytes, shape::Record, shape::Array, shape::Choice, shape::Container, shape::Collection,
                 shape::Pointer, shape::Shared, shape::Erased, shape::Code, shape::Descriptor, shape::Handle,
                 shape::Text, shape::Coded, shape::Rebuilt, shape::Union, shape::Adapted, shape::Refused>;

/// Names a plan to another process of the same build.
struct Origin {
  dwarf::Module* module = nullptr;
  std::uint64_t entry = 0;  ///< Fits in 48 bits. Only the Planner knows what it means.
};

struct Plan {
  core::Type type;
  std::string identity{};  ///< Equal for plans of one type, whichever unit or typedef they came from.
  Shape shape{};
  std::size_t size = 0;
  std::size_t data_size = 0;  ///< Without tail padding, where a derived class may keep its own members.
  std::size_t alignment = 1;
  const LazyPlan* derived = nullptr;  ///< For a base that names its derived class as a template argument (CRTP).
  std::size_t offset_in_derived = 0;
  bool hinted = false;  ///< It is a descriptor, or a container of them, by the name that it was reached under.
  bool plain = false;   ///< Copying `data_size` bytes is all there is to shipping it.
  bool is_class = false;
  bool polymorphic = false;          ///< It has a virtual table, so a pointer to it may lead to a derived class.
  bool single = false;               ///< A raw pointer to it means one object.
  bool singleton = false;            ///< Each process has its own in its image, as with std::type_info.
  bool raw_storage = false;          ///< Plain, but with a byte array in which other objects could have been built.
  bool written_destructor = false;   ///< The user's own destructor may free what its pointers lead to.
  bool counted_in_arrays = false;    ///< `new T[n]` keeps the count in front of the elements.
  bool own_allocation = false;       ///< It has an operator delete of its own.
  bool holds_constructed = false;    ///< By value, something that has a codec, is rebuilt, or is made from its text.
  bool frees_hidden = false;         ///< It has a written destructor, and no pointer to data that this could be for.
  bool scanned_in_bulk = false;      ///< Its slots are worth reading in each of many elements.
  std::vector<AddressSlot> slots{};  ///< Among its plain bytes.
  Origin origin{};
  std::string declaration{};  ///< The user's declaration that shaped it, which the receiver must have made too.

  template <typename Kind>
  [[nodiscard]] const Kind* as() const {
    return std::get_if<Kind>(&shape);
  }
};

template <typename Kind, typename... Kinds>
concept OneOf = (std::is_same_v<Kind, Kinds> || ...);

/// Whether the receiver makes such a value with a constructor.
[[nodiscard]] inline bool is_constructed(const Plan& plan) {
  return plan.as<shape::Coded>() != nullptr || plan.as<shape::Rebuilt>() != nullptr ||
         plan.as<shape::Text>() != nullptr;
}

/// Whether it is such a value, or holds one.
[[nodiscard]] inline bool has_constructed(const Plan& plan) {
  const auto* handle = plan.as<shape::Handle>();
  const Plan& shipped = handle != nullptr && handle->closed != nullptr ? *handle->closed : plan;
  return shipped.holds_constructed || is_constructed(shipped);
}

}  // namespace shipscan::native
