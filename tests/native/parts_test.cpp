// The pieces of the walker that need no debug info.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "native/dwarf/type_text.hpp"
#include "native/plan/descriptor_names.hpp"
#include "native/walk/coverage.hpp"

namespace shipscan::native {
namespace {

TEST(Coverage, AgreesWithOneFlagForEachByte) {
  constexpr std::size_t kSpace = 200'000;
  std::mt19937 random(5);  // NOLINT(bugprone-random-generator-seed)
  const auto random_range = [&] {
    const std::size_t size = random() % (random() % 8 == 0 ? 12'000 : 150);
    const std::size_t begin = random() % (kSpace - size);
    return abi::Range{begin, begin + size};
  };
  for (int round = 0; round < 10; ++round) {
    Coverage coverage;
    std::vector<char> flags(kSpace);
    for (int step = 0; step < 200; ++step) {
      const abi::Range added = random_range();
      coverage.add(added);
      std::fill_n(flags.data() + added.begin, added.size(), 1);

      const abi::Range asked = random_range();
      Ranges parts;
      coverage.collect(asked, parts);
      normalise(parts);
      ASSERT_EQ(bytes_within(parts, {0, kSpace}), std::count(flags.data() + asked.begin, flags.data() + asked.end, 1));
    }
  }
}

TEST(TypeText, GccClangAndTheDemanglerAgreeOnceLevelled) {
  const std::string gcc = "H<std::pair<const f(int)::L*, (anonymous namespace)::A>, long unsigned int, 3>";
  EXPECT_EQ(dwarf::comparable(gcc),
            dwarf::comparable("H<std::pair<const L *, (anonymous namespace)::A>, unsigned long, 3UL>"));
  EXPECT_EQ(dwarf::comparable(gcc),
            dwarf::comparable("H<std::pair<f(int)::L const*, (anonymous namespace)::A>, unsigned long, 3ul>"));
  EXPECT_NE(dwarf::comparable("H<const int>"), dwarf::comparable("H<int>"));
  for (const char* name :
       {"H<S::m() const::<lambda(int)> >", "H<(lambda at a.cpp:1:2)>", "H<main::{lambda(int)#2}>", "H<main::$_0>"}) {
    EXPECT_EQ(dwarf::tidy(name), "H<lambda>") << name;
  }
}

TEST(DescriptorNames, TheLastWordsDecide) {
  for (const char* name : {"fd", "fd_", "m_fd", "client_fd", "sockfd", "epfd", "sock_", "listenSocket", "fd2", "fd_in",
                           "file_descriptor", "socket_handle", "fd_metrics", "feature_fd"}) {
    EXPECT_TRUE(hint_of_member(name) == Hint::descriptor || hint_of_member(name) == Hint::perhaps) << name;
  }
  for (const char* name : {"socket_count", "num_sockets", "max_fd", "fd_order", "cpu_socket", "socket_id",
                           "socket_type", "fd_flags", "pipeline", "_"}) {
    EXPECT_EQ(hint_of_member(name), Hint::none) << name;
  }
}

}  // namespace
}  // namespace shipscan::native
