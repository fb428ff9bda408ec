// The instances of a class mostly reduce alike: to the same function, as many arguments, the same type of state, and
// items or none. Once the Guide has passed such a form, the walker calls the reducer of each further instance by
// itself. A reduction of any other form, or an exception, goes to the Guide. _pickling/forms.py says which forms may be
// learnt.
#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "expansion.hpp"
#include "labels.hpp"
#include "namer.hpp"

namespace shipscan::python {

/// What a reducer has returned or raised. The Guide takes it from here, so that no reducer runs twice.
struct Outcome {
  nb::object reduction{};
  std::unique_ptr<nb::python_error> error{};

  [[nodiscard]] bool is_set() const { return reduction.is_valid() || error; }
  nb::object take();
};

/// What has come of one instance.
struct Reduction {
  nb::object instance{};
  Expansion expansion{};
  const std::string* detail = nullptr;
  Outcome outcome{};  ///< Set if the reducer has run, but has not kept to a form.

  [[nodiscard]] bool has_form() const { return detail != nullptr; }
  void clear();
};

class Forms {
 public:
  explicit Forms(int protocol) : protocol_(protocol) {}

  /// `form` is the Form of _pickling/forms.py that the Guide has given for `value`, with `expansion`.
  void learn(nb::handle value, Kind& kind, nb::handle form, const Expansion& expansion);

  /// Fills in `into`, which is clear. If that then has no form, the Guide must be asked.
  void reduce(nb::handle value, Kind& kind, Reduction& into);

  /// Keeps a reduction that was not followed for the next call of reduce() with its instance, and clears it. That
  /// call takes the one that was put back last.
  void put_back(Reduction& reduction);

  /// Those that no such call has taken.
  [[nodiscard]] std::vector<Reduction> take_leftovers();

  /// For an object that has failed, and that the Walker keeps alive: its reducer must not run again.
  void exclude(nb::handle value) { excluded_.insert(value.ptr()); }

 private:
  /// All of a reduction that the Guide's verdict rests on.
  struct Signature {
    PyObject* function;
    Py_ssize_t arguments;
    std::array<PyTypeObject*, 3> state;  // Its type, and those of its halves if it is a pair.

    std::array<bool, 2> has_items{};  // For a list, and for a dict.

    bool operator==(const Signature&) const = default;
  };

  struct Form {
    Signature signature;
    std::vector<nb::object> kept;  // What the signature points at.
    bool new_object;               // The function is copyreg.__newobj__, which has an opcode of its own.
    bool starts_empty;
    bool sealed;
    std::string detail;
  };

  struct Class {
    nb::object reducer;   // None for the object's own.
    nb::object likeness;  // None, or gives the key of an instance's group.
    nb::dict group_numbers;
    std::deque<std::deque<Form>> groups;  // Deques, since a Reduction points at its form's detail.
    Namer namer;
  };

  using Drained = std::array<nb::object, 2>;  // Lists of a reduction's items and pairs, where it has those.

  static std::optional<Signature> signature_of(nb::handle value, nb::handle reduction);
  static bool drain(Outcome& outcome, Drained& drained);
  static void refill(Outcome& outcome, const Drained& drained);
  static std::deque<Form>* group_of(nb::handle value, Class& known, bool may_add);
  [[nodiscard]] nb::object call_reducer(nb::handle value, const Class& known) const;
  static bool follow(nb::handle value, Kind& kind, Class& known, const Form& form, const Drained& drained,
                     Reduction& into);

  nb::int_ protocol_;
  std::unordered_map<const Kind*, Class> classes_;
  std::unordered_map<PyObject*, std::vector<Reduction>> put_back_;  // A cycle reduces an instance more than once.
  std::unordered_set<PyObject*> excluded_;
};

}  // namespace shipscan::python
