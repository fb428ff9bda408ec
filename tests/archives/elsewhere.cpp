#include "archives/elsewhere.hpp"

#include <boost/archive/binary_oarchive.hpp>
#include <boost/serialization/export.hpp>
#include <cereal/archives/binary.hpp>
#include <cereal/types/polymorphic.hpp>

namespace shipscan::test {

struct Bucket : Remote {
  int region = 1;

  template <typename Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    boost::serialization::void_cast_register<Bucket, Remote>();
    archive & region;
  }
};

std::shared_ptr<Remote> registered_elsewhere() { return std::make_shared<Bucket>(); }

}  // namespace shipscan::test

BOOST_CLASS_EXPORT(shipscan::test::Bucket)
CEREAL_REGISTER_TYPE(shipscan::test::Bucket)
CEREAL_REGISTER_POLYMORPHIC_RELATION(shipscan::test::Remote, shipscan::test::Bucket)
