#include "native/pack/links.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace shipscan::native {

Links::Links(std::size_t count, std::uint32_t root, std::vector<Link> links)
    : links_(std::move(links)), first_(count + 1), leads_back_(links_.size()), ranks_(count) {
  // Of the ways to one thing, the one through its owner is taken.
  std::ranges::stable_sort(links_, {}, [](const Link& link) { return std::pair(link.from, !link.owning); });
  for (const Link& link : links_) ++first_[link.from + 1];
  std::partial_sum(first_.begin(), first_.end(), first_.begin());

  struct Stop {
    std::uint32_t node;
    std::size_t next;
    std::size_t outermost_owner;  // The depth from which the way here has been through smart pointers alone.
  };
  constexpr std::size_t kUnseen = SIZE_MAX;
  constexpr std::size_t kDone = SIZE_MAX - 1;
  std::vector<std::size_t> depths(count, kUnseen);
  std::uint32_t finished = 0;
  depths[root] = 0;
  for (std::vector<Stop> way{{root, first_[root], 0}}; !way.empty();) {
    const auto [node, index, outermost_owner] = way.back();
    ++way.back().next;
    if (index == first_[node + 1]) {
      depths[node] = kDone;
      ranks_[node] = finished++;
      way.pop_back();
    } else if (const Link& link = links_[index]; depths[link.to] == kUnseen) {
      depths[link.to] = way.size();
      way.push_back({link.to, first_[link.to], link.owning ? outermost_owner : way.size()});
    } else {
      leads_back_[index] = link.to == root || (depths[link.to] != kDone && depths[link.to] >= outermost_owner);
    }
  }
}

std::vector<bool> Links::adopted() const {
  std::vector<bool> adopted(ranks_.size());
  std::vector<bool> reached(ranks_.size());
  std::vector<std::size_t> open;
  for (std::size_t index = 0; index < links_.size(); ++index) {
    if (links_[index].guarded) open.push_back(index);
  }
  while (!open.empty()) {
    const std::size_t index = open.back();
    open.pop_back();
    const Link& link = links_[index];
    if (leads_back_[index]) continue;
    if (link.deletable) adopted[link.to] = true;
    if (reached[link.to]) continue;
    reached[link.to] = true;
    for (std::size_t next = first_[link.to]; next < first_[link.to + 1]; ++next) open.push_back(next);
  }
  return adopted;
}

}  // namespace shipscan::native
