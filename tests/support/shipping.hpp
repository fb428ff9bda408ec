// Ships tasks to a separately started process of the same test program.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <shipscan/shipscan.hpp>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "support/reports.hpp"

namespace shipscan::test {

using Receive = std::string (*)(std::span<const std::byte> payload);

/// Starts this program again, and has it call `receive`. Gives what that returns, or "threw: " and the text of its
/// exception. Fails the running test unless the process ends cleanly, which under a sanitizer means without a leak.
std::string receive_elsewhere(Receive receive, std::span<const std::byte> payload);

/// Fails the running test unless the payload is as large as inspect() says.
template <typename T>
std::vector<std::byte> packed(const T& object) {
  std::vector<std::byte> bytes = pack(object);
  EXPECT_EQ(bytes.size(), checked(shipscan::inspect(object)).total_bytes());
  return bytes;
}

inline void declare_nothing() {}

/// What `task()` returns in another process, which calls `Declare` first.
template <void (*Declare)() = declare_nothing, typename Task>
std::string run_elsewhere(const Task& task) {
  return receive_elsewhere(
      [](std::span<const std::byte> payload) {
        Declare();
        return std::string((*unpack<Task>(payload))());
      },
      packed(task));
}

/// Everything that a stream can print, with spaces between.
template <typename... Values>
std::string text(const Values&... values) {
  std::ostringstream out;
  ((out << values << ' '), ...);
  std::string all = out.str();
  all.pop_back();
  return all;
}

}  // namespace shipscan::test
