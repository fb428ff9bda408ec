#include "native/walk/task_stack.hpp"

#include <algorithm>

namespace shipscan::native {

// Near the root, targets are walked where they are met, which gives exact paths. Deeper down, a target that is reached
// through the same member as an enclosing one waits for that one to finish, so a long list needs no deep stack.
void TaskStack::schedule(Value target, const core::Edge& edge) {
  constexpr std::size_t kDeepStack = 1024;
  target.guessed = target.guessed || in_guess_;
  if (tasks_.size() < kDeepStack) {
    target.floor = depth();
    return push(target);
  }
  const auto chain = std::ranges::find(chains_, &edge, &task::Chain::edge);
  if (chain != chains_.end()) {
    (*chain)->links.push_back(target);
  } else {
    chains_.push_back(&std::get<task::Chain>(tasks_.emplace_back(task::Chain{&edge, {target}})));
  }
}

std::optional<Value> TaskStack::next_link(task::Chain& chain) {
  if (chain.links.empty()) {
    chains_.pop_back();
    pop();
    return std::nullopt;
  }
  Value link = chain.links.back();
  link.floor = depth();
  chain.links.pop_back();
  return link;
}

void TaskStack::abandon(StackDepth floor) {
  for (std::size_t at = floor; at < tasks_.size(); ++at) {
    if (auto* fields = std::get_if<task::Fields>(&tasks_[at])) {
      const auto& record = *fields->record.plan->as<shape::Record>();
      fields->next = record.steps.size() + record.virtual_bases.size();
    } else if (auto* elements = std::get_if<task::Elements>(&tasks_[at])) {
      elements->left = 0;
      elements->cursor.reset();
      elements->listed.clear();
    }
  }
}

}  // namespace shipscan::native
