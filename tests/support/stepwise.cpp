#include "support/stepwise.hpp"

#include <utility>

#include "native/inspect.hpp"
#include "native/pack/pack.hpp"
#include "support/reports.hpp"

namespace shipscan::test {

Packed pack_stepwise(const volatile void* object, detail::Anchor type) {
  native::Inspected inspected = native::inspect_object(object, type, {}, {}, native::Pace::stepwise);
  std::vector<std::byte> bytes;
  if (inspected.report.ok()) native::pack(inspected, bytes);
  return {checked(std::move(inspected.report)), std::move(bytes)};
}

}  // namespace shipscan::test
