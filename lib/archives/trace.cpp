// Follows an archive through an object, and gives each value that it is handed the name of the member that it is.
#include <algorithm>
#include <deque>
#include <map>
#include <shipscan/detail/trace.hpp>
#include <unordered_map>
#include <utility>
#include <vector>

#include "archives/members.hpp"
#include "archives/raw_values.hpp"
#include "core/path.hpp"
#include "core/recorder.hpp"
#include "host/stack.hpp"
#include "native/abi/itanium.hpp"
#include "native/dwarf/type_text.hpp"
#include "native/inspect.hpp"
#include "native/walk/elements.hpp"
#include "native/walk/problems.hpp"

namespace shipscan::detail {
namespace {

using abi::Address;
using archives::Member;
using archives::Object;
using native::Plan;
namespace shape = native::shape;

// "count" for `count_`, `_count` and `m_count`.
std::string_view bare(std::string_view name) {
  if (name.starts_with("m_")) name.remove_prefix(2);
  while (name.starts_with('_')) name.remove_prefix(1);
  while (name.ends_with('_')) name.remove_suffix(1);
  return name;
}

// Archives recurse on the data, and tracing one takes more of the stack than the real one does.
Address lowest_safe_frame() {
  const host::Stack stack = host::stack_around(abi::address_of(__builtin_frame_address(0)));
  return stack.begin + std::min<std::size_t>((stack.end - stack.begin) / 4, 512 << 10);
}

bool is_users_class(const Plan& plan) { return plan.as<shape::Record>() != nullptr && !plan.type.library; }

}  // namespace

class Trace::State {
 public:
  State(std::string serializer, const Value& root, const Options& options)
      : root_{&plan_of(root.type), abi::address_of(root.at)},
        recorder(options, std::move(serializer), native::root_name(*root_.plan), root_.plan->type) {
    if (const auto* refused = root_.plan->as<shape::Refused>();
        refused != nullptr && refused->problem.code == Code::no_debug_info) {
      recorder.report(refused->problem);
    }
  }

  bool enter(const Value& value) {
    const std::string_view name = std::exchange(next_name, {});
    if (abi::address_of(__builtin_frame_address(0)) < lowest_frame_) {
      excuse();
      recorder.report({Code::too_deep, "this is nested so deeply that tracing it would overflow the stack"});
      return false;
    }
    Frame frame{{value.type != nullptr ? &plan_of(value.type) : nullptr, abi::address_of(value.at)}};
    if (!frames_.empty()) place(frame, value, name);
    if (frame.object.plan == nullptr) frame.object = {&nothing_, 0};
    frames_.push_back(std::move(frame));
    return true;
  }

  void leave() {
    const Frame& frame = frames_.back();
    if (is_users_class(*frame.object.plan) && !frame.excused) report_skipped(frame);
    for (int i = 0; i < frame.edges; ++i) recorder.leave();
    frames_.pop_back();
  }

  void add_memory(Address at, std::size_t size) {
    Frame frame{{nullptr, at}};
    Frame& holder = frames_.back();
    const std::optional<archives::Target> own = archives::target_of(holder.object);
    std::optional<archives::Target> elements = own && own->first.at == at ? own : std::nullopt;
    if (!elements && size > 0) {
      holder.written.push_back({at, at + size});
      const std::optional<Object> inside =
          holder.object.contains(at) ? holder.object : behind_member(holder, at, frame);
      if (inside) elements = archives::Target{descend(*inside, at, size, frame), size};
      holder.excused = holder.excused || !inside;
    }
    if (elements) check_elements(elements->first, size, own ? holder.object.plan : nullptr);
    recorder.add_bytes(size);
    for (int i = 0; i < frame.edges; ++i) recorder.leave();
  }

  void excuse() {
    if (!frames_.empty()) frames_.back().excused = true;
  }

  const core::Type& keep(std::string name) { return types_.emplace_back(core::Type{std::move(name)}); }

 private:
  struct Frame {
    Object object;
    int edges = 0;  // How many the recorder has entered for it.
    std::uint64_t elements = 0;
    std::vector<abi::Range> written{};
    bool excused = false;
  };

  const Plan& plan_of(Anchor type) {
    const Plan*& plan = plans_[type];
    if (plan == nullptr) plan = &planner_->for_anchor(abi::address_of(type));
    return *plan;
  }

  void take(const core::Edge* edge, const Plan& plan, Frame& frame) {
    if (edge == nullptr) return;
    recorder.enter(*edge, plan.type);
    ++frame.edges;
  }

  // Goes down to the member that starts at `at`, and is the frame's type or else fits into `size`.
  Object descend(Object object, Address at, std::size_t size, Frame& frame) {
    const Plan* wanted = frame.object.plan;
    while (object.at != at ||
           (wanted != nullptr ? object.plan->identity != wanted->identity : object.plan->size > size)) {
      if (const auto* array = object.plan->as<shape::Array>()) {
        if (wanted == nullptr && size > array->element->size) return {array->element, at};
        const std::uint64_t index = (at - object.at) / std::max<std::size_t>(array->element->size, 1);
        recorder.enter_element(*array->edge, array->element->type, {index});
        ++frame.edges;
        object = {array->element, object.at + (index * array->element->size)};
        continue;
      }
      // A base with virtual bases of its own seems to reach over its neighbours, so the last that fits is taken.
      const std::vector<Member> members = archives::members_of(object);
      const auto member =
          std::find_if(members.rbegin(), members.rend(), [at](const Member& m) { return m.object.contains(at); });
      if (member == members.rend()) break;
      take(member->edge, *member->object.plan, frame);
      object = member->object;
    }
    return object;
  }

  // For `archive(impl_->count)` and the like.
  std::optional<Object> behind_member(Frame& holder, Address at, Frame& frame) {
    for (const Member& member : archives::named_members_of(holder.object)) {
      const std::optional<archives::Target> target = archives::target_of(member.object);
      if (!target || at < target->first.at || at - target->first.at >= target->size) continue;
      holder.written.push_back({member.object.at, member.object.at + 1});
      take(member.edge, *member.object.plan, frame);
      return Object{target->first.plan, at - ((at - target->first.at) % target->first.plan->size)};
    }
    return std::nullopt;
  }

  void place(Frame& frame, const Value& value, std::string_view name) {
    Frame& holder = frames_.back();
    const Address at = frame.object.at;
    if (const auto* container = holder.object.plan->as<shape::Container>()) return place_element(frame, *container);
    if (frame.object.plan != nullptr && frame.object.plan->plain && frame.object.plan->data_size == 0)
      return;  // No plan has it.
    const std::optional<Object> inside = holder.object.contains(at) ? holder.object : behind_member(holder, at, frame);
    if (inside && frame.object.plan != nullptr) {
      holder.written.push_back({at, at + std::max<std::size_t>(frame.object.plan->data_size, 1)});
      const Object found = descend(*inside, at, value.size, frame);
      const bool same = found.plan->identity == frame.object.plan->identity;
      if (same) frame.object = found;  // The member's name may say that it is a descriptor.
      // A pointer that is handed over as one is followed. Handed over as a number, it is written as it is.
      const bool is_number = !frame.object.plan->is_class && !is_indirect(*frame.object.plan);
      if (is_number && found.at == at && !found.plan->is_class) archives::check_raw(found, recorder);
    } else if (frame.object.plan != nullptr && is_users_class(*holder.object.plan)) {
      place_temporary(frame, value, name);
    } else if (frame.object.plan != nullptr && frame.object.plan->polymorphic && is_indirect(*holder.object.plan)) {
      recorder.set_type(frame.object.plan->type);
    }
  }

  static bool is_indirect(const Plan& plan) {
    return plan.as<shape::Pointer>() != nullptr || plan.as<shape::Shared>() != nullptr ||
           plan.as<shape::Array>() != nullptr;
  }

  void place_element(Frame& frame, const shape::Container& container) {
    const Plan& element = container.element->get();
    if (frame.object.plan != nullptr && frame.object.plan->identity != element.identity) return;  // Its size, say.
    Frame& holder = frames_.back();
    const bool is_map = container.kind == shape::Container::Kind::map;
    core::Element position{holder.elements++};
    if (is_map)
      position = native::map_element(element, frame.object.at, position.position,
                                     native::has_few_keys(container, holder.object.at), memory_);
    recorder.add_items(1);
    recorder.enter_element(*container.edge, is_map ? native::mapped_type(element) : element.type, position);
    ++frame.edges;
    frame.object.plan = &element;
    if (!element.is_class && !is_indirect(element)) archives::check_raw(frame.object, recorder);
  }

  // A value that lies elsewhere was made from some member. Unless its name or its value says which, any may be it.
  void place_temporary(Frame& frame, const Value& value, std::string_view name) {
    Frame& holder = frames_.back();
    const Address number = value.integer && value.size == abi::kWord ? abi::load_word(frame.object.at) : 0;
    for (const Member& member : archives::named_members_of(holder.object)) {
      const Plan& plan = *member.object.plan;
      const bool is_pointer = plan.as<shape::Pointer>() != nullptr || plan.as<shape::Shared>() != nullptr;
      const bool is_its_address = is_pointer && number != 0 && abi::load_word(member.object.at) == number;
      if (!is_its_address && (name.empty() || bare(member.edge->name) != bare(name))) continue;
      holder.written.push_back({member.object.at, member.object.at + 1});
      take(member.edge, plan, frame);
      if (is_its_address || (value.integer && !plan.is_class && !is_pointer))
        archives::check_raw(member.object, recorder);
      return;
    }
    const bool is_constant = planner_->program().is_constant(frame.object.at);
    holder.excused = holder.excused || !is_constant;
    if (!core::looks_like_name(name)) return;
    take(&edges_.try_emplace(std::string(name), core::Edge{std::string(name)}).first->second, *frame.object.plan,
         frame);
  }

  void check_elements(const Object& first, std::size_t size, const Plan* container) {
    const std::uint64_t count = size / std::max<std::size_t>(first.plan->size, 1);
    const auto* shape = container != nullptr ? container->as<shape::Container>() : nullptr;
    if (shape != nullptr && shape->kind != shape::Container::Kind::string) recorder.add_items(count);
    for (std::uint64_t i = 0; i < count && !first.plan->plain; ++i) {
      if (shape != nullptr) recorder.enter_element(*shape->edge, first.plan->type, {i});
      archives::check_raw({first.plan, first.at + (i * first.plan->size)}, recorder);
      if (shape != nullptr) recorder.leave();
    }
  }

  void report_skipped(const Frame& frame) {
    for (const Member& member : archives::named_members_of(frame.object)) {
      const Object& object = member.object;
      const auto touches = [&object](abi::Range range) {
        return range.begin < object.at + object.plan->data_size && object.at < range.end;
      };
      if (std::ranges::any_of(frame.written, touches) || archives::is_transient(*object.plan)) continue;
      recorder.enter(*member.edge, object.plan->type);
      recorder.report(
          {.code = Code::skipped_member, .help = "add it to serialize(), or set it after loading and silence this"});
      recorder.leave();
    }
  }

  std::shared_ptr<native::Planner> planner_ = native::Planner::current()->without_codecs();
  std::unordered_map<Anchor, const Plan*> plans_;
  const Plan nothing_{.type = {}};
  Object root_;
  Address lowest_frame_ = lowest_safe_frame();
  host::MemoryProbe memory_;
  std::vector<Frame> frames_;
  std::map<std::string, core::Edge> edges_;
  std::deque<core::Type> types_;

 public:
  core::Recorder recorder;
  std::string_view next_name;
};

Trace::Trace(std::string serializer, const Value& root, const Options& options)
    : state_(std::make_unique<State>(std::move(serializer), root, options)) {}

Trace::~Trace() = default;

bool Trace::enter(const Value& value) { return state_->enter(value); }
void Trace::leave() { state_->leave(); }
void Trace::name_next(const char* name) { state_->next_name = name != nullptr ? name : ""; }
void Trace::add_bytes(std::uint64_t bytes) { state_->recorder.add_bytes(bytes); }
void Trace::add_memory(const void* at, std::size_t size) { state_->add_memory(abi::address_of(at), size); }
void Trace::excuse_members() { state_->excuse(); }

void Trace::report(Code code, std::string message, std::string help) {
  excuse_members();
  state_->recorder.report({code, std::move(message), std::move(help)});
}

void Trace::threw(std::string_view what) {
  excuse_members();
  state_->recorder.report(native::problems::threw(what));
}

void Trace::unregistered(const std::type_info& type, std::string_view macro) {
  std::string_view mangled = type.name();
  const std::string name = dwarf::tidy(abi::demangle(std::string(mangled.substr(mangled.starts_with('*') ? 1 : 0))));
  state_->recorder.set_type(state_->keep(name));
  report(Code::unregistered_type, "", "register " + name + " with " + std::string(macro));
}

void Trace::untraced(std::string_view header) {
  report(Code::estimated_size, "this was measured as a whole, so what it shares with other members counts twice",
         "include " + std::string(header) + " before its class is registered, and make its serialize() a template");
}

bool Trace::has_error() const {
  return std::ranges::any_of(state_->recorder.reported(),
                             [](const auto& entry) { return info(entry.first).severity == Severity::error; });
}

std::uint64_t Trace::total_bytes() const { return state_->recorder.total_bytes(); }

Report Trace::finish() { return state_->recorder.finish("leave it out of serialize(), and load it on the worker"); }

}  // namespace shipscan::detail
