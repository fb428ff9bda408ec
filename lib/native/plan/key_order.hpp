// Whether a map or a set is still in order once its keys have moved to other addresses.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace shipscan::native {

class LazyPlan;

class KeyOrder {
 public:
  /// The comparator, or the hasher and the equality together.
  enum class Functor : std::uint8_t {
    less,  ///< Or std::hash with std::equal_to.
    greater,
    owner_less,
    other,
    seeded,  ///< Known to hash differently in each process.
  };

  enum class Fate : std::uint8_t {
    unknown,
    kept,    ///< The keys hold no address, so the order and the hashes stand.
    redone,  ///< The key is a pointer under a standard functor, whose work can be repeated.
    lost,    ///< Only the user's functor could tell, and it cannot be called.
  };

  KeyOrder(const LazyPlan* key, Functor functor) : key_(key), functor_(functor) {}

  [[nodiscard]] Functor functor() const { return functor_; }

  /// Worked out at first use, since a key's type may hold the container's.
  [[nodiscard]] Fate fate() const;

 private:
  const LazyPlan* key_;
  Functor functor_;
  mutable std::atomic<Fate> fate_ = Fate::unknown;
};

}  // namespace shipscan::native
