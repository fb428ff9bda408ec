// One pass over an object graph. It follows plans and feeds a Recorder. The Walker itself takes the values that lie in
// place, and hands each other shape to the part that knows it.
#pragma once

#include <cstddef>

#include "core/recorder.hpp"
#include "native/walk/collection_walker.hpp"
#include "native/walk/container_walker.hpp"
#include "native/walk/inspection.hpp"
#include "native/walk/manifest.hpp"
#include "native/walk/pass.hpp"
#include "native/walk/pointer_walker.hpp"
#include "native/walk/shared_walker.hpp"

namespace shipscan::native {

class Walker {
 public:
  Walker(Inspection& inspection, core::Recorder& recorder) : pass_{inspection, recorder} {}

  [[nodiscard]] Manifest walk(const Plan& root, abi::Address at);

  /// How many of the errors are about numbers, which pack() can write as they are.
  [[nodiscard]] std::size_t errors_in_numbers() const {
    return pass_.descriptors.reported() + pass_.addresses.errors();
  }

 private:
  void step(task::Leave& leave);
  void step(task::EndGuess& end);
  void step(Value& value);
  void step(task::Fields& fields);
  void step(task::Elements& elements);
  void step(task::Parts& parts);
  void step(task::Chain& chain);

  // One for each shape, and no template: a new shape must be given its own.
  void visit(const Value& value);
  void visit(const Value& value, const shape::Array& array) { containers_.visit(value, array); }
  void visit(const Value& value, const shape::Container& container) { containers_.visit(value, container); }
  void visit(const Value& value, const shape::Pointer& pointer) { pointers_.visit(value, pointer); }
  void visit(const Value& value, const shape::Erased& erased) { pointers_.visit(value, erased); }
  void visit(const Value& value, const shape::Shared& shared) { shared_.visit(value, shared); }
  void visit(const Value& /*value*/, const shape::Rebuilt& /*rebuilt*/) {}
  void visit(const Value& value, const shape::Collection& collection);
  void visit(const Value& value, const shape::Bytes& bytes);
  void visit(const Value& value, const shape::Record& record);
  void visit(const Value& value, const shape::Choice& choice);
  void visit(const Value& value, const shape::Code& code);
  void visit(const Value& value, const shape::Descriptor& descriptor);
  void visit(const Value& value, const shape::Handle& handle);
  void visit(const Value& value, const shape::Text& text);
  void visit(const Value& value, const shape::Coded& coded);
  void visit(const Value& value, const shape::Union& choice);
  void visit(const Value& value, const shape::Adapted& adapted);
  void visit(const Value& value, const shape::Refused& refused);

  void visit_virtual_base(const Value& record, const shape::Record::VirtualBase& base);
  void charge_plain(const Plan& plan, abi::Address at, const Overlap* overlap);
  bool can_call_code_on(const Value& value);

  Pass pass_;
  ContainerWalker containers_{pass_};
  CollectionWalker collections_{pass_, containers_};
  PointerWalker pointers_{pass_, containers_};
  SharedWalker shared_{pass_, pointers_};
};

}  // namespace shipscan::native
