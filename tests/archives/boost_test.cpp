#include <shipscan/boost.hpp>
// The archive must be known before any class is exported.
#include <boost/serialization/array.hpp>
#include <boost/serialization/export.hpp>
#include <boost/serialization/map.hpp>
#include <boost/serialization/shared_ptr.hpp>
#include <boost/serialization/string.hpp>
#include <boost/serialization/vector.hpp>

#include "archives/elsewhere.hpp"
#include "archives/subjects.hpp"

namespace shipscan::test {

struct Folder : Store {
  std::string folder = "/data";
  int forgotten = 0;

  template <typename Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& boost::serialization::base_object<Store>(*this) & boost::serialization::make_nvp("other", folder);
  }
};

}  // namespace shipscan::test

BOOST_CLASS_EXPORT(shipscan::test::Folder)

namespace shipscan::test {
namespace {

const auto inspect = [](const auto& object) { return checked(inspect_boost(object)); };

const auto trace = [](const auto& object) {
  std::ostringstream real;
  boost::archive::binary_oarchive archive(real);
  archive << object;
  Report report = inspect(object);
  EXPECT_EQ(report.total_bytes(), real.str().size());
  return report;
};

TEST(Boost, MembersHaveTheirOwnNamesAndExactSizes) { expect_members_by_name(trace); }
TEST(Boost, OnlyForgottenMembersAreNamed) { expect_only_forgotten_members_named(trace); }
TEST(Boost, HandlesWrittenAsNumbersAreFound) { expect_handles_written_as_numbers_found(trace); }
TEST(Boost, EveryFailureIsNamed) { expect_failures_named(inspect); }
TEST(Boost, PackCanUseSerialize) { expect_serialize_ships<Journal<2>, use_boost<Journal<2>>>(); }

TEST(Boost, RawPointersAndExportedClassesAreFollowedOnce) {
  Folder disk;
  const Report report = trace(std::vector<Store*>{&disk, &disk, nullptr});
  EXPECT_EQ(summary(report), "skipped-member object[0].forgotten");
  EXPECT_EQ(node_at(report, "object[*].folder").bytes, 8U + 5);
  EXPECT_EQ(node_at(report, "object[*].shards").bytes, 4U);
}

TEST(Boost, AClassExportedOutOfSightIsNoAbortAndNoError) {
  EXPECT_EQ(summary(trace(registered_elsewhere())), "estimated-size object");
}

}  // namespace
}  // namespace shipscan::test
