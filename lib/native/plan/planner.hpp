// Makes and keeps the plans of the running program.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "native/abi/memory.hpp"
#include "native/dwarf/die.hpp"
#include "native/dwarf/program.hpp"
#include "native/plan/declarations.hpp"
#include "native/plan/plan.hpp"

namespace shipscan::native {

/// What a member's name says of the integers in it.
enum class Hint : std::uint8_t {
  none,
  descriptor,
  descriptors,   ///< A plural, which on a lone integer is a count.
  perhaps,       ///< A word with other meanings too, such as `pipe` or `socket`. It is not believed for 0, 1 and 2.
  perhaps_many,  ///< Its plural.
  ignore_names,  ///< Inside a union, where the name of a member does not show that it is in use.
};

/// The control block of a shared pointer, as far as its virtual table's name describes it.
struct ControlBlock {
  enum class Kind : std::uint8_t { invalid, in_place, pointer, other };
  Kind kind = Kind::invalid;
  std::string owned;  ///< The Plan::identity of the type that it owns.
};

class Planner {
 public:
  /// The process-wide cache. It starts afresh when a library is loaded or unloaded, or a declaration is made; an
  /// inspection in progress keeps the one that it started with.
  [[nodiscard]] static std::shared_ptr<Planner> current();
  static void declare(const std::function<void(const dwarf::Program&, Declarations&)>& change);

  /// Serialises all use of libdw and of the declarations.
  [[nodiscard]] static std::unique_lock<std::recursive_mutex> lock();

  Planner(const Planner* earlier, Declarations declarations);
  Planner(dwarf::Program program, Declarations declarations)
      : program_(std::move(program)), declarations_(std::move(declarations)) {}

  /// Plans that show every member, for readers that follow another serializer.
  [[nodiscard]] std::shared_ptr<Planner> without_codecs();

  [[nodiscard]] const dwarf::Program& program() const { return program_; }
  [[nodiscard]] const Declarations& declarations() const { return declarations_; }

  // For walkers. Each takes the lock, and gives a refused plan where it finds no type.
  [[nodiscard]] const Plan& for_anchor(abi::Address anchor);
  [[nodiscard]] const Plan& for_vtable(abi::Address vtable);
  [[nodiscard]] const Plan& for_manager(abi::Address manager, std::string_view name);
  [[nodiscard]] const Plan& for_origin(Origin origin);
  [[nodiscard]] const ControlBlock& control_block(abi::Address vtable);
  [[nodiscard]] static std::uint64_t fingerprint(dwarf::Module& module);

  // For the functions that build plans, which already hold the lock.
  [[nodiscard]] const Plan& plan_of(const dwarf::Die& type, Hint hint = Hint::none);
  [[nodiscard]] const LazyPlan* lazy(const dwarf::Die& type, Hint hint = Hint::none);
  [[nodiscard]] const LazyPlan* lazy(abi::Address anchor);
  [[nodiscard]] static Origin origin_of(const dwarf::Die& type, Hint hint);
  [[nodiscard]] const Plan* keep(Plan plan) { return &plans_.emplace_back(std::move(plan)); }
  [[nodiscard]] const core::Edge* keep(core::Edge edge) { return &edges_.emplace_back(std::move(edge)); }

  /// What an anchor stands for. Nothing if its library has been unloaded, or has no debug info.
  struct AnchoredClass {
    dwarf::Die type;
    std::string identity;
  };
  [[nodiscard]] const AnchoredClass& anchored_class(abi::Address anchor);

  /// A class's name and origin; one object for each class, since the recorder tells recursion by its address.
  [[nodiscard]] const core::Type& label_of(const dwarf::Die& type);

 private:
  dwarf::Program program_;
  Declarations declarations_;
  std::shared_ptr<Planner> without_codecs_;
  std::deque<Plan> plans_;
  std::deque<LazyPlan> lazy_plans_;
  std::deque<core::Edge> edges_;
  std::map<std::pair<const void*, Hint>, const Plan*> by_type_;
  std::map<abi::Address, const Plan*> by_anchor_;
  std::map<abi::Address, AnchoredClass> anchored_classes_;
  std::map<abi::Address, const Plan*> by_vtable_;
  std::map<std::pair<abi::Address, std::string_view>, const Plan*> by_manager_;
  std::map<abi::Address, ControlBlock> control_blocks_;
  std::map<const void*, core::Type> labels_;
  std::map<std::string, bool> library_files_;
};

}  // namespace shipscan::native
