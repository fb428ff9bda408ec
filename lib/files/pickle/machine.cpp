// The opcodes. machine_stack.cpp has what they are made of.
#include "files/pickle/machine.hpp"

#include <string>
#include <utility>

#include "files/names.hpp"
#include "files/pickle/numpy.hpp"
#include "files/pickle/operands.hpp"
#include "files/refusals.hpp"

namespace shipscan::files::pickle {

// NOLINTNEXTLINE(misc-no-recursion): one level, for joblib's object arrays
ValueId Machine::load() {
  stack_.clear();
  marks_.clear();
  memo_.restart();
  for (;;) {
    opcode_start_ = stream_->offset();
    const char opcode = stream_->take(1).front();
    if (opcode == '.') return top();  // STOP
    const ValueId payer = execute(opcode);
    if (++opcodes_ > kFreeOpcodes + (kMostOpcodesForEachByte * (opcode_start_ - start_))) {
      throw OverLimit(kMostOpcodesForEachByte, "pickle opcodes for each compressed byte");
    }
    const std::uint64_t bytes = cost() + std::exchange(mark_bytes_, 0);
    if (payer == kNothing) continue;
    (*graph_)[payer].bytes += bytes;
    if (opcode != 'b' || inside_joblib_array_) continue;
    if (is_joblib_array(*graph_, payer)) read_joblib_array(payer);
    met_joblib_array_ = met_joblib_array_ || is_old_joblib_array(*graph_, payer);
  }
}

// Gives the value that pays for the opcode, if any does.
ValueId Machine::execute(char opcode) {
  constexpr std::uint64_t kNewestProtocol = 5;
  Graph& graph = *graph_;
  switch (opcode) {
    case '\x80':  // PROTO
      if (const std::uint64_t protocol = stream_->take_number(1); protocol > kNewestProtocol) {
        throw Unsupported("pickle protocol " + std::to_string(protocol) + " is not supported, only 0 to 5 are");
      }
      return kNothing;
    case '\x95':  // FRAME
      stream_->take(8);
      return kNothing;
    case '(':  // MARK
      if (marks_.size() == kDeepestNesting) throw OverLimit(kDeepestNesting, "levels of nesting");
      marks_.push_back({stack_.size(), cost()});
      return kNothing;
    case '0':  // POP
      discard();
      return kNothing;
    case '1':  // POP_MARK
      take_marked();
      return kNothing;
    case '2':  // DUP
      recall(top());
      return kNothing;
    case '\x98':  // READONLY_BUFFER
      return top();

    case '\x94':  // MEMOIZE
      graph[top()].shared = true;
      memo_.append(top());
      return top();
    case 'p':  // PUT
      return remember(read_index_line(*stream_));
    case 'q':  // BINPUT
    case 'r':  // LONG_BINPUT
      return remember(stream_->take_number(opcode == 'q' ? 1 : 4));
    case 'g':  // GET
      recall(memo_.get(read_index_line(*stream_)));
      return kNothing;
    case 'h':  // BINGET
    case 'j':  // LONG_BINGET
      recall(memo_.get(stream_->take_number(opcode == 'h' ? 1 : 4)));
      return kNothing;

    case ')':  // EMPTY_TUPLE
      return push({graph.add(Kind::tuple)});
    case ']':  // EMPTY_LIST
      return push({graph.add(Kind::list)});
    case '}':  // EMPTY_DICT
      return push({graph.add(Kind::dict)});
    case '\x8f':  // EMPTY_SET
      return push({graph.add(Kind::set)});
    case '\x85':  // TUPLE1
    case '\x86':  // TUPLE2
    case '\x87':  // TUPLE3
      return push({fill(graph.add(Kind::tuple), take(static_cast<std::size_t>(opcode - '\x84')))});
    case 't':  // TUPLE
      return push({fill(graph.add(Kind::tuple), take_marked())});
    case 'l':  // LIST
      return push({fill(graph.add(Kind::list), take_marked())});
    case '\x91':  // FROZENSET
      return push({fill(graph.add(Kind::set), take_marked())});
    case 'd':  // DICT
      return push({fill_dict(graph.add(Kind::dict), take_marked())});
    case 'a':       // APPEND
    case 'e':       // APPENDS
    case '\x90': {  // ADDITEMS
      const auto items = opcode == 'a' ? take(1) : take_marked();
      const ValueId holder = top_holder();
      return merge_run(holder, items) ? holder : fill(holder, items);
    }
    case 's':    // SETITEM
    case 'u': {  // SETITEMS
      const auto items = opcode == 's' ? take(2) : take_marked();
      return fill_dict(top_holder(), items);
    }
    default:
      const ValueId literal = read_literal(opcode, *stream_, graph);
      return literal != kNothing ? push({literal}) : execute_call(opcode);
  }
}

// The opcodes with which a real unpickler would look something up, or run it.
ValueId Machine::execute_call(char opcode) {
  Graph& graph = *graph_;
  switch (opcode) {
    case '\x93': {  // STACK_GLOBAL
      const auto names = take(2);
      const ValueId global = add_global(graph, graph.text(names[0].value), graph.text(names[1].value));
      for (const Reference name : names) graph.attach(global, Role::support, name);
      return push({global});
    }
    case 'R':       // REDUCE
    case '\x81':    // NEWOBJ
    case '\x92': {  // NEWOBJ_EX
      const auto operands = take(opcode == '\x92' ? 3 : 2);
      const ValueId object = call(operands[0], operands[1]);
      if (operands.size() == 3) graph.attach(object, Role::arguments, operands[2]);
      return push({object});
    }
    case 'i': {  // INST
      const ValueId callable = read_global(*stream_, graph);
      return push({call({callable}, {fill(graph.add(Kind::tuple), take_marked())})});
    }
    case 'o': {  // OBJ
      const auto operands = take_marked();
      if (operands.empty()) throw Damaged("an object with no class");
      return push({call(operands.front(), {fill(graph.add(Kind::tuple), operands.subspan(1))})});
    }
    case 'b': {  // BUILD
      const Reference state = pop();
      graph.attach(top_holder(), Role::state, state);
      return top();
    }
    case 'Q': {  // BINPERSID
      const ValueId id = graph.add(Kind::persistent);
      graph.attach(id, Role::support, pop());
      return push({id});
    }
    default:
      throw Damaged("'" + printable({&opcode, 1}) + "' at byte " + std::to_string(opcode_start_) +
                    " is not a pickle opcode");
  }
}

// joblib interrupts the opcodes with the array's elements, or with a pickle of their own if they are objects.
// NOLINTNEXTLINE(misc-no-recursion): the inner machine does not come here
void Machine::read_joblib_array(ValueId wrapper) {
  Graph& graph = *graph_;
  met_joblib_array_ = true;
  const JoblibLayout layout = joblib_layout(graph, wrapper);
  if (layout.pickled) {
    Machine inner(*stream_, graph);
    inner.inside_joblib_array_ = true;
    inner.start_ = start_;
    inner.opcodes_ = opcodes_;
    graph.attach(wrapper, Role::data, {inner.load()});
    opcodes_ = inner.opcodes_;
    return;
  }
  opcode_start_ = stream_->offset();
  if (layout.padded) stream_->skip(stream_->take_number(1));
  const ValueId data = graph.add(Kind::bytes);
  graph[data].number = stream_->skip(layout.bytes);
  graph[data].bytes = cost();
  graph.attach(wrapper, Role::data, {data});
}

}  // namespace shipscan::files::pickle
