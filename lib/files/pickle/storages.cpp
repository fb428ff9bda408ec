#include "files/pickle/storages.hpp"

#include <algorithm>

#include "core/path.hpp"
#include "core/units.hpp"
#include "files/names.hpp"
#include "files/refusals.hpp"

namespace shipscan::files::pickle {
namespace {

using core::format_bytes;

constexpr std::uint64_t kSmallestWaste = 256'000;

bool is_oversized(std::uint64_t storage, std::uint64_t shown) {
  return shown <= storage / 2 && storage - shown >= kSmallestWaste;
}

}  // namespace

Storages::Storage& Storages::find(const StorageId& id) {
  if (id.content != kNothing) return embedded_[id.content];
  if (may_be_missing_) return declared_[id.key];
  const auto entry = declared_.find(id.key);
  if (entry == declared_.end()) throw Damaged("the data of storage '" + printable(id.key) + "' is not in the file");
  return entry->second;
}

void Storages::hold(const View& view, std::size_t depth) {
  constexpr std::size_t kDeepestPath = 1000;  // A path takes time in proportion to its depth.
  core::Recorder& recorder = breakdown_->recorder();
  const StorageId& id = view.storage;
  Storage& storage = find(id);
  storage.shown += std::min(view.bytes, storage.row ? storage.bytes - storage.shown : id.bytes);
  if (storage.row) {
    if (storage.bytes > 0) recorder.share(*storage.row);
    return;
  }
  storage.row = recorder.row();
  storage.bytes = id.bytes;
  if (storage.cost > 0) breakdown_->add_data(storage.cost);
  charged_bytes_ += storage.cost;

  // Without torch.save, each tensor has a copy of its storage, whose key is still the original's address.
  const bool repeated =
      id.content != kNothing && id.bytes >= kSmallestWaste && !embedded_keys_.emplace(id.key, id.bytes).second;
  const bool suspect = repeated || is_oversized(id.bytes, view.bytes);
  const bool on_device = id.device != "cpu" && id.device != "meta";
  if (!suspect && !on_device) return;
  const core::Place place = depth <= kDeepestPath ? recorder.place() : file_;
  if (suspect) suspects_.push_back({&storage, place, view.detail, repeated});
  if (on_device) note_device(id, place);
}

void Storages::note_device(const StorageId& id, const core::Place& place) {
  Device& device = devices_[id.device];
  device.bytes += id.bytes;
  device.embedded = device.embedded || id.content != kNothing;
  if (device.storages++ == 0) {
    device.place = {.segments = place.segments,
                    .key = file_.key + id.device,
                    .chain_key = {},
                    .type = place.type,
                    .inner_path = {}};
    return;
  }
  std::vector<std::string>& common = device.place.segments;
  const auto differs = std::ranges::mismatch(common, place.segments).in1;
  if (differs == common.end()) return;
  common.erase(differs, common.end());
  common.emplace_back(core::kAnyElement);
}

bool Storages::is_charged(const std::string& key) const {
  const auto entry = declared_.find(key);
  return entry != declared_.end() && entry->second.row;
}

void Storages::report_findings() {
  core::Recorder& recorder = breakdown_->recorder();
  for (const Suspect& suspect : suspects_) {
    const Storage& storage = *suspect.storage;
    if (is_oversized(storage.bytes, storage.shown)) {
      recorder.report(suspect.place, {Code::oversized_view,
                                      "a view of " + format_bytes(storage.shown) +
                                          " drags along its whole storage of " + format_bytes(storage.bytes),
                                      "save view.clone(), which has a storage of its own", suspect.detail});
    } else if (suspect.repeated) {
      recorder.report(suspect.place, {Code::duplicated_data,
                                      "this tensor's storage of " + format_bytes(storage.bytes) +
                                          " is written again, for each tensor that shares it",
                                      "save with torch.save, which writes a storage once", suspect.detail});
    }
  }
  for (const auto& [name, device] : devices_) {
    const core::Problem problem{
        Code::device_mismatch, "tensors saved from " + name + " load only where that device exists",
        device.embedded ? "move them to the CPU before pickling: map_location does not reach into a plain pickle"
                        : std::string(device_help_),
        format_bytes(device.bytes) + " on " + name};
    for (std::uint64_t i = 0; i < device.storages; ++i) recorder.report(device.place, problem);
  }
}

}  // namespace shipscan::files::pickle
