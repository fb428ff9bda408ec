#include <cereal/types/array.hpp>
#include <cereal/types/base_class.hpp>
#include <cereal/types/deque.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/tuple.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <shipscan/cereal.hpp>

#include "archives/elsewhere.hpp"
#include "archives/subjects.hpp"

namespace shipscan::test {

struct Disk : Store {
  std::string folder = "/data";
  int forgotten = 0;

  template <typename Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive(cereal::base_class<Store>(this), cereal::make_nvp("another name", folder));
  }
};

}  // namespace shipscan::test

CEREAL_REGISTER_TYPE(shipscan::test::Disk)

namespace shipscan::test {
namespace {

const auto inspect = [](const auto& object) { return checked(inspect_cereal(object)); };

const auto trace = [](const auto& object) {
  std::ostringstream real;
  cereal::BinaryOutputArchive archive(real);
  archive(object);
  Report report = inspect(object);
  EXPECT_EQ(report.total_bytes(), real.str().size());
  return report;
};

TEST(Cereal, MembersHaveTheirOwnNamesAndExactSizes) { expect_members_by_name(trace); }
TEST(Cereal, OnlyForgottenMembersAreNamed) { expect_only_forgotten_members_named(trace); }
TEST(Cereal, HandlesWrittenAsNumbersAreFound) { expect_handles_written_as_numbers_found(trace); }
TEST(Cereal, EveryFailureIsNamed) { expect_failures_named(inspect); }
TEST(Cereal, PackCanUseSerialize) { expect_serialize_ships<Journal<1>, use_cereal<Journal<1>>>(); }

TEST(Cereal, OtherKnownTemplatesAreExact) {
  const std::tuple values{std::vector<bool>(9), std::optional<Record>(Record()), std::deque<int>(3),
                          std::variant<int, std::string>("text"), std::make_unique<Record>()};
  EXPECT_EQ(summary(trace(values)), "");
}

struct Maybe {
  std::optional<int> log_fd;
  template <typename Archive>
  void serialize(Archive& archive) {
    archive(log_fd);
  }
};

TEST(Cereal, ADescriptorInAnOptionalIsFound) {
  EXPECT_EQ(summary(trace(Maybe{fileno(open_file())})), "file-handle Maybe.log_fd");
}

TEST(Cereal, ARegisteredClassIsFollowed) {
  const Report report = trace(std::shared_ptr<Store>(std::make_shared<Disk>()));
  EXPECT_EQ(summary(report), "skipped-member object.forgotten");
  EXPECT_EQ(node_at(report, "object.folder").bytes, 8U + 5);
  EXPECT_EQ(node_at(report, "object.shards").bytes, 4U);
}

TEST(Cereal, AClassRegisteredOutOfSightIsNoError) {
  EXPECT_EQ(summary(trace(registered_elsewhere())), "estimated-size object");
}

TEST(Cereal, WhatWouldNotCompileIsAFinding) {
  EXPECT_EQ(summary(inspect(std::tuple(Log(), open_file()))), "unsupported-type object[0]; raw-pointer object[1]");
}

struct Link {
  std::unique_ptr<Link> next;
  template <typename Archive>
  void serialize(Archive& archive) {  // NOLINT(misc-no-recursion)
    archive(next);
  }
};

TEST(Cereal, AChainTooLongForTheStackIsAFinding) {
  Link head;
  for (int i = 0; i < 200'000; ++i) head.next = std::make_unique<Link>(Link{std::move(head.next)});
  EXPECT_EQ(inspect(head).findings().at(0).code, Code::too_deep);
  while (head.next) head.next = std::move(head.next->next);
}

}  // namespace
}  // namespace shipscan::test
