// MPI, with counts beyond 2^31 and with waits that can be interrupted.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <functional>
#include <thread>

namespace shipscan::runtime {

/// Calls `send(offset, count)` for pieces that MPI can count.
template <typename Send>
void in_pieces(std::size_t count, Send send) {
  constexpr std::size_t kPiece = std::size_t{1} << 27U;
  for (std::size_t done = 0; done < count; done += kPiece) send(done, static_cast<int>(std::min(kPiece, count - done)));
}

inline constexpr auto kForever = std::chrono::duration<double>::max();

/// Spins at first, and then sleeps for a small share of the time so far. Returns false once `patience` has run out.
inline bool wait_until(const std::function<bool()>& done, std::chrono::duration<double> patience = kForever) {
  using namespace std::chrono_literals;
  for (const auto start = std::chrono::steady_clock::now(); !done();) {
    const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
    if (waited > patience) return false;
    if (waited < 2ms) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(waited / 64, 5ms));
    }
  }
  return true;
}

[[nodiscard]] inline bool is_complete(MPI_Request& request) {
  int complete = 0;
  MPI_Test(&request, &complete, MPI_STATUS_IGNORE);
  return complete != 0;
}

}  // namespace shipscan::runtime
