#include "runtime/gpu_list.hpp"

#include <map>
#include <set>

namespace shipscan::runtime {
namespace {

class GpuMatching {
 public:
  explicit GpuMatching(std::span<const GpuList> ranks) : ranks_(ranks), chosen_(ranks.size()) {
    for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
      asked_.clear();
      place(rank);
    }
  }

  [[nodiscard]] const std::vector<int>& chosen() const { return chosen_; }

 private:
  // Takes a free GPU; failing that, one whose holder can move to another.
  bool place(std::size_t rank) {
    for (const bool displace : {false, true}) {
      for (int number = 0; number < ranks_[rank].count; ++number) {
        const Uuid& uuid = ranks_[rank].gpus.at(static_cast<std::size_t>(number)).uuid;
        const auto holder = holders_.find(uuid);
        if (holder == holders_.end() || (displace && asked_.insert(uuid).second && place(holder->second))) {
          holders_[uuid] = rank;
          chosen_[rank] = number;
          return true;
        }
      }
    }
    return false;
  }

  std::span<const GpuList> ranks_;
  std::vector<int> chosen_;
  std::map<Uuid, std::size_t> holders_;
  std::set<Uuid> asked_;
};

}  // namespace

Note note_of(std::string_view text) {
  Note note{};
  text.copy(note.data(), note.size() - 1);
  return note;
}

std::vector<int> choose_gpus(std::span<const GpuList> ranks) { return GpuMatching(ranks).chosen(); }

}  // namespace shipscan::runtime
