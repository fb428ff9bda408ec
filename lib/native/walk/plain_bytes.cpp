#include "native/walk/plain_bytes.hpp"

#include <algorithm>

namespace shipscan::native {

void record_plain(core::Recorder& recorder, const Plan& plan, std::uint64_t count, std::uint64_t bytes) {
  if (const auto* array = plan.as<shape::Array>()) {
    recorder.add_items(count * array->count);
    record_plain_elements(recorder, *array->edge, *array->element, count * array->count);
    bytes -= count * plan.size;
  } else if (const auto* record = plan.as<shape::Record>()) {
    for (const Field& field : record->plain_fields) {
      const std::uint64_t part = count * field.plan->data_size;
      if (part > bytes) break;
      bytes -= part;
      if (field.edge != nullptr) recorder.enter(*field.edge, field.plan->type, count);
      record_plain(recorder, *field.plan, count, part);
      if (field.edge != nullptr) recorder.leave();
    }
  }
  recorder.add_bytes(bytes);
}

std::uint64_t unnamed_bytes(const shape::Record& record) {
  std::uint64_t bytes = 0;
  for (const abi::Range& run : record.runs) bytes += run.size();
  for (const Field& field : record.plain_fields) bytes -= std::min<std::uint64_t>(bytes, field.plan->data_size);
  return bytes;
}

void record_plain_elements(core::Recorder& recorder, const core::Edge& edge, const Plan& element, std::uint64_t count) {
  // Only elements with named members are worth a row.
  const auto* record = element.as<shape::Record>();
  if (record == nullptr || std::ranges::none_of(record->plain_fields, &Field::edge)) {
    recorder.add_bytes(count * element.size);
    return;
  }
  recorder.enter(edge, element.type, count);
  record_plain(recorder, element, count, count * element.size);
  recorder.leave();
}

}  // namespace shipscan::native
