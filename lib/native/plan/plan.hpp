// A plan says, for one type, where its bytes are and which of them need care. It is made once from the debug info and
// never changes, so any number of threads can follow it with no lock and no further use of libdw.
#pragma once

#include <shipscan/declare.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "core/labels.hpp"
#include "native/abi/libstdcxx.hpp"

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
};

struct Pointer {
  enum class Kind : std::uint8_t {
    reference,  ///< Also a captured `this`: one object, never null.
    raw,
    unique,        ///< Owns one object.
    unique_array,  ///< Owns an unknown number.
    custom,        ///< Has a deleter of the user's: one object if it is a class, else unknown.
  };
  Kind kind;
  const LazyPlan* target;
  std::uint64_t wire_bytes;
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
};

/// A standard type that is rebuilt from its text, such as a path.
struct Text {
  abi::Range (*text)(const void* object);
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

using Shape = std::variant<shape::Bytes, shape::Record, shape::Array, shape::Choice, shape::Container, shape::Pointer,
                           shape::Shared, shape::Erased, shape::Code, shape::Descriptor, shape::Handle, shape::Text,
                           shape::Union, shape::Adapted, shape::Refused>;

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
  bool polymorphic = false;  ///< It has a virtual table, so a pointer to it may lead to a derived class.
  bool single = false;       ///< A raw pointer to it means one object.
  bool singleton = false;    ///< Each process has its own in its image, as with std::type_info.
  bool raw_storage = false;  ///< Plain, but with a byte array in which other objects could have been built.

  template <typename Kind>
  [[nodiscard]] const Kind* as() const {
    return std::get_if<Kind>(&shape);
  }
};

}  // namespace shipscan::native
