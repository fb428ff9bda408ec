// Finds what means nothing in another process among bytes that an archive writes as they are.
#pragma once

#include "archives/members.hpp"
#include "core/recorder.hpp"

namespace shipscan::archives {

/// Reports the open descriptors, the handles and the addresses in `object`, which is the recorder's current value.
void check_raw(const Object& object, core::Recorder& recorder);

}  // namespace shipscan::archives
