// The stack machine of pickle protocols 0 to 5. It only takes notes: no opcode imports or calls anything.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "files/pickle/graph.hpp"
#include "files/pickle/memo.hpp"
#include "files/stream.hpp"

namespace shipscan::files::pickle {

class Machine {
 public:
  Machine(Stream& stream, Graph& graph) : stream_(&stream), graph_(&graph), start_(stream.offset()) {}

  /// Reads one pickle and gives its result. Bytes that belong to no value, such as frames', are charged to none.
  ValueId load();

  [[nodiscard]] const Memo& memo() const { return memo_; }
  [[nodiscard]] bool met_joblib_array() const { return met_joblib_array_; }

 private:
  struct Mark {
    std::size_t height;
    std::uint64_t bytes;
  };

  ValueId execute(char opcode);
  ValueId execute_call(char opcode);

  [[nodiscard]] std::uint64_t cost() const { return stream_->offset() - opcode_start_; }
  void require(std::size_t operands) const;
  ValueId push(Reference reference);
  Reference pop();
  ValueId top();
  ValueId top_holder();
  std::span<const Reference> take(std::size_t count);
  std::span<const Reference> take_marked();

  ValueId remember(std::uint64_t index);
  void recall(ValueId id);
  void discard();
  ValueId fill(ValueId holder, std::span<const Reference> items);
  ValueId fill_dict(ValueId holder, std::span<const Reference> keys_and_values);
  bool merge_run(ValueId holder, std::span<const Reference> items);
  ValueId call(Reference callable, Reference arguments);
  void name_pairs(ValueId dict, Reference arguments);
  void read_joblib_array(ValueId wrapper);

  Stream* stream_;
  Graph* graph_;
  std::uint64_t start_;
  Memo memo_;
  std::vector<Reference> stack_;
  std::vector<Reference> taken_;
  std::vector<Mark> marks_;
  std::uint64_t opcode_start_ = 0;
  std::uint64_t mark_bytes_ = 0;  // Of the mark that the current opcode has used up.
  std::uint64_t opcodes_ = 0;
  bool inside_joblib_array_ = false;
  bool met_joblib_array_ = false;
};

}  // namespace shipscan::files::pickle
