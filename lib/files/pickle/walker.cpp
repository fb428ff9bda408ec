#include "files/pickle/walker.hpp"

#include <algorithm>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "core/path.hpp"
#include "files/names.hpp"
#include "files/pickle/classes.hpp"
#include "files/pickle/numpy.hpp"
#include "files/pickle/operands.hpp"
#include "files/pickle/torch.hpp"
#include "files/refusals.hpp"

namespace shipscan::files::pickle {
namespace {

constexpr core::RowId kUnseen = std::numeric_limits<core::RowId>::max();
constexpr core::RowId kTooSmallToShare = kUnseen - 1;
constexpr std::uint64_t kSmallestShared = 1024;
constexpr std::uint32_t kFewKeys = 64;
constexpr std::uint32_t kFewItems = 8;

// What a value is to the row that it is charged to.
enum class Part : std::uint8_t {
  whole,      // The row is the value's own.
  content,    // Its elements are the row's.
  arguments,  // A tuple of them.
  state,      // Attributes, or a tuple that may hold some.
  bytes,      // It and all that it holds get no rows.
};

struct Frame {
  ValueId id = kNothing;
  SlotId next = kNothing;
  Part part = Part::whole;
  const core::Type* type = nullptr;  // Of the value that has the row.
  bool module = false;               // That value is a torch module.
  bool folded = false;               // The row is in a "[*]".
  bool named = false;                // Keys may have rows of their own.
  bool entered = false;              // A child's row is current.
  bool reserving = false;            // Rows are made, and nothing is counted in them.
  bool child_folded = false;
  Part child = Part::whole;  // For the value that follows a key.
  std::uint32_t position = 0;
  std::uint64_t start = 0;
};

class Walker {
 public:
  Walker(const Graph& graph, Storages& storages, Breakdown& breakdown)
      : graph_(graph),
        storages_(storages),
        breakdown_(breakdown),
        recorder_(breakdown.recorder()),
        any_(breakdown.type("object")),
        owners_(graph.size(), kUnseen) {}
  Walker(const Walker&) = delete;
  Walker& operator=(const Walker&) = delete;

  // A folder's report goes on after a file that fails.
  ~Walker() {
    for (const Frame& frame : frames_) {
      if (frame.entered) recorder_.leave();
    }
  }

  void walk(ValueId root) {
    visit({root}, Part::whole, {});
    while (!frames_.empty()) step(frames_.back());
  }

 private:
  // `holder` is a copy, since frames move.
  void visit(Reference reference, Part part, Frame holder) {
    const ValueId id = reference.value;
    const Value& value = graph_[id];
    recorder_.add_bytes(reference.bytes);
    if (part == Part::whole) {
      const std::string_view name = type_name(graph_, id);
      holder.type = &breakdown_.type(name, is_library_type(name));
      recorder_.set_type(*holder.type);
    }
    if (owners_[id] != kUnseen) {
      if (part == Part::whole && owners_[id] != kTooSmallToShare) recorder_.share(owners_[id]);
      return;
    }
    Frame frame{.id = id, .next = value.first, .part = part, .type = holder.type, .start = recorder_.total_bytes()};
    owners_[id] = kTooSmallToShare;
    recorder_.add_bytes(value.bytes);
    if (value.first == kNothing) return finish(frame);
    if (frames_.size() == kDeepestNesting) throw OverLimit(kDeepestNesting, "levels of nesting");
    frame.folded = holder.folded || holder.child_folded;
    frame.module = part == Part::whole ? is_module(graph_, id) : holder.module;
    if (value.kind == Kind::object || value.kind == Kind::persistent) return visit_object(frame);
    if (value.kind == Kind::global) frame.part = Part::bytes;
    push(frame);
  }

  void visit_object(Frame frame) {
    const ValueId id = frame.id;
    const bool whole = frame.part == Part::whole;
    const bool shown = frame.part != Part::bytes;
    Array array;
    if (const std::optional<View> view = view_of(graph_, id)) {
      hold(*view);
      array.detail = view->detail;
    } else if (const std::optional<StorageId> storage = storage_id(graph_, id)) {
      hold({*storage, shown ? storage->bytes : 0, ""});  // Else it is met inside a view, which has been counted.
    } else if (shown && (is_array(graph_, id) || is_numpy_scalar(graph_, id))) {
      array = tensor_type(graph_, id).empty() ? numpy_array(graph_, id) : tensor_array(graph_, id);
    } else {
      if (shown && !whole) frame.part = Part::content;
      if (graph_[id].kind == Kind::persistent) frame.part = Part::bytes;
      return push(frame);
    }
    if (whole) recorder_.set_detail(array.detail);
    charge_data(array.data);
    frame.part = Part::bytes;
    frames_.push_back(frame);
    if (array.elements != kNothing) visit({array.elements}, Part::content, frame);
  }

  void hold(const View& view) {
    storages_.hold(view, frames_.size());
    charge_data(view.storage.content);
  }

  void charge_data(ValueId id) {
    if (id == kNothing || owners_[id] != kUnseen) return;
    owners_[id] = kTooSmallToShare;
    breakdown_.add_data(graph_[id].number);
    recorder_.add_bytes(graph_[id].bytes - graph_[id].number);
  }

  void push(Frame frame) {
    const std::uint32_t elements = graph_[frame.id].elements;
    if (frame.part <= Part::content) recorder_.add_items(elements);
    if (frame.part != Part::bytes && graph_.part(frame.id, Role::key) != kNothing) {
      // Many keys are data, unless they are a model's. A file's own few keys are named whatever else is.
      const bool few = elements <= kFewKeys;
      const bool free = few && (frame.folded || frame.part == Part::state || frames_.empty());
      frame.named =
          free || ((few || frame.part == Part::state || holds_arrays(frame.id)) && breakdown_.may_name(elements));
      if (frame.named && !frame.folded) reserve_rows(frame);
    }
    frames_.push_back(frame);
  }

  // The size tree has only so many rows. What lies deep below one key must not leave the next key without one.
  void reserve_rows(Frame frame) {
    frame.reserving = true;
    for (SlotId id = frame.next; id != kNothing; id = graph_.slot(id).next) {
      if (graph_.slot(id).role == Role::key) enter(frame, graph_.slot(id));
      if (std::exchange(frame.entered, false)) recorder_.leave();
    }
  }

  [[nodiscard]] bool holds_arrays(ValueId dict) const {
    SlotId id = graph_[dict].first;
    for (std::uint32_t i = 0; i < kFewKeys && id != kNothing; ++i, id = graph_.slot(id).next) {
      if (is_array(graph_, graph_.slot(id).reference.value)) return true;
    }
    return false;
  }

  void finish(const Frame& frame) {
    if (recorder_.total_bytes() - frame.start >= kSmallestShared) owners_[frame.id] = recorder_.row();
  }

  void step(Frame& frame) {
    const Slot& slot = graph_.slot(frame.next);
    if (slot.role != Role::value) {
      if (frame.entered) recorder_.leave();
      frame.entered = frame.child_folded = false;
    }
    if (frame.next == kNothing) {
      finish(frame);
      frames_.pop_back();
      return;
    }
    frame.next = slot.next;
    const Part part = frame.part == Part::bytes ? Part::bytes : enter(frame, slot);
    visit(slot.reference, part, frame);
  }

  // Enters the slot's row, if it has one.
  Part enter(Frame& frame, const Slot& slot) {
    const ValueId id = slot.reference.value;
    switch (slot.role) {
      case Role::arguments:
        return Part::arguments;
      case Role::state:
        return Part::state;
      case Role::item:
        return frame.part <= Part::content || graph_[frame.id].kind != Kind::tuple ? enter_item(frame, id)
                                                                                   : enter_operand(frame, id);
      case Role::key:
        frame.child = enter_key(frame, graph_[id].kind == Kind::text ? graph_.text(id) : "",
                                graph_.slot(slot.next).reference.value);
        return Part::bytes;
      case Role::value:
        return frame.child;
      case Role::callable:
        if (graph_[id].kind == Kind::object && owners_[id] == kUnseen) {  // A class that is pickled by value.
          enter_named(frame, "__class__", nullptr);
          recorder_.set_type(breakdown_.type(type_name(graph_, id)));
        }
        return Part::bytes;
      default:
        return Part::bytes;
    }
  }

  Part enter_named(Frame& frame, std::string_view name, const core::Type* owner) {
    recorder_.enter(breakdown_.edge(name, owner), any_, frame.reserving ? 0 : 1);
    frame.entered = true;
    return Part::whole;
  }

  Part enter_element(Frame& frame, const core::Element& element) {
    if (frame.reserving) return Part::whole;
    recorder_.enter_element(breakdown_.any_element(), any_, element);
    frame.entered = true;
    frame.child_folded = !element.own_row;
    return Part::whole;
  }

  Part enter_item(Frame& frame, ValueId id) {
    const Value& item = graph_[id];
    if (item.kind <= Kind::real && item.elements > 0) {  // A run of numbers.
      recorder_.enter(breakdown_.any_element(), any_, item.elements);
      frame.entered = true;
      frame.position += item.elements;
      return Part::whole;
    }
    const Value& holder = graph_[frame.id];
    return enter_element(frame, {frame.position++, {}, holder.kind == Kind::tuple && holder.elements <= kFewItems});
  }

  // One of the values in the tuple that an object is made from, or is given as its state.
  Part enter_operand(Frame& frame, ValueId id) {
    const std::uint32_t count = graph_[frame.id].elements;
    if (count > kFewKeys) return enter_item(frame, id);
    const std::uint32_t position = frame.position++;
    if (is_trivial(graph_, id) || owners_[id] == kTooSmallToShare) return Part::bytes;
    if (frame.part == Part::state && graph_[id].kind == Kind::dict) return Part::state;
    std::uint32_t others = 0;
    for (SlotId each = graph_[frame.id].first; each != kNothing; each = graph_.slot(each).next) {
      const ValueId other = graph_.slot(each).reference.value;
      if (other != id && !is_trivial(graph_, other)) ++others;
    }
    if (others == 0 && !holds_fields(frame)) return Part::content;
    return enter_named(frame, "[" + std::to_string(position) + "]", frame.type);
  }

  // A container's one argument is its content, and a record's, such as a named tuple's, is a field. Arguments that
  // start with a class are a factory's.
  [[nodiscard]] bool holds_fields(const Frame& operands) const {
    const std::string& type = operands.type->name;
    return graph_[operands.id].elements > 1 && graph_[graph_.item(operands.id, 0)].kind != Kind::global &&
           !operands.type->library && type != "list" && type != "dict" && !type.starts_with("collections.");
  }

  Part enter_key(Frame& frame, std::string_view key, ValueId value) {
    const core::Element element{frame.position++, key};
    if (!frame.named) return enter_element(frame, element);
    if (frame.part == Part::state && looks_like_attribute(key)) return enter_attribute(frame, key, value);
    const bool few = graph_[frame.id].elements <= kFewKeys;
    // In a "[*]", keys that differ from one element to the next would use up the tree; the Recorder folds those.
    if (few && frame.folded) return enter_element(frame, {element.position, key, core::looks_like_name(key)});
    const bool shown =
        (few && core::looks_like_name(key)) || (is_array(graph_, value) && looks_like_array_name(key) &&
                                                (few || key.find_first_of("._/") != std::string_view::npos));
    return shown ? enter_named(frame, quoted_segment(key), nullptr) : enter_element(frame, element);
  }

  Part enter_attribute(Frame& frame, std::string_view name, ValueId value) {
    const bool holds_attributes = name == "__dict__" || name == "__globals__" ||
                                  (frame.module && (name == "_parameters" || name == "_buffers" || name == "_modules"));
    if (holds_attributes) return Part::state;
    if (frame.module && (is_trivial(graph_, value) || is_empty_container(graph_, value))) return Part::bytes;
    // With an owner, a Sequential inside a Sequential would be taken for a chain, and folded.
    enter_named(frame, printable(name), frame.module ? nullptr : frame.type);
    return name == "_metadata" && frame.type->name == "collections.OrderedDict" ? Part::bytes : Part::whole;
  }

  const Graph& graph_;
  Storages& storages_;
  Breakdown& breakdown_;
  core::Recorder& recorder_;
  const core::Type& any_;
  std::vector<core::RowId> owners_;  // For each value, the row that it was charged to.
  std::vector<Frame> frames_;
};

}  // namespace

void charge(const Graph& graph, ValueId root, Storages& storages, Breakdown& breakdown) {
  Walker(graph, storages, breakdown).walk(root);
}

}  // namespace shipscan::files::pickle
