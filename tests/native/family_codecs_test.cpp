// One codec for a whole template, or for all the classes derived from a base.
#include <gtest/gtest.h>

#include <memory>
#include <shipscan/shipscan.hpp>
#include <string>
#include <vector>

#ifdef SHIPSCAN_SANITIZED
#include <sanitizer/lsan_interface.h>
#endif

#include "support/reports.hpp"
#include "support/shipping.hpp"

namespace {

template <typename T, int N>
class Ring {
 public:
  explicit Ring(const std::vector<T>& values) { std::ranges::copy(values, slots_.get()); }
  [[nodiscard]] std::vector<T> values() const { return {slots_.get(), slots_.get() + N}; }

 private:
  std::unique_ptr<T[]> slots_ = std::make_unique<T[]>(N);  // NOLINT(modernize-avoid-c-arrays)
};

template <typename T, int N>
struct RingCodec {
  static std::vector<T> save(const Ring<T, N>& ring)
    requires(N < 100)
  {
    return ring.values();
  }
  static Ring<T, N> load(const std::vector<T>& values) { return Ring<T, N>(values); }
};

}  // namespace

SHIPSCAN_TEMPLATE_CODEC((typename T, int N), (Ring<T, N>), RingCodec<T, N>);

namespace shipscan::test {
namespace {

TEST(TemplateCodecs, EveryInstanceArrivesThoughNoneIsNamed) {
  struct Private {
    Ring<std::string, 1> names{{"a"}};
  };
  const auto task = [numbers = Ring<int, 3>({1, 2, 3}), inner = std::make_shared<Private>()] {
    return text(numbers.values()[2], inner->names.values()[0]);
  };
  EXPECT_EQ(findings(task), "");
  EXPECT_EQ(run_elsewhere(task), "3 a");
}

TEST(TemplateCodecs, AConstraintLeavesAnInstanceOut) {
  EXPECT_EQ(findings(Ring<int, 100>({})), "raw-pointer Ring.slots_");
}

struct Named {
  virtual ~Named() = default;
  std::string name = "a name that is too long to lie inside its string";
};

struct Source {
  virtual ~Source() = default;
  [[nodiscard]] virtual std::string url() const = 0;
  void* session = this;
};

struct Disk : Source {
  [[nodiscard]] std::string url() const override { return "file:"; }
};

// Its Source does not lie at its start.
struct Bucket : Named, Source {
  explicit Bucket(std::string where) : address(std::move(where)) {}
  [[nodiscard]] std::string url() const override { return address; }
  std::string address;
};

void declare_sources() {
  declare_base_codec<Source>([](const Source& source) { return source.url(); },
                             [](std::string url, Destination& destination) {
                               if (url == "file:" || url == "wrong") destination.emplace<Disk>();
                               if (url.starts_with("s3:")) destination.emplace<Bucket>(std::move(url));
                             });
}

TEST(BaseCodecs, EveryDerivedClassArrivesHoweverItIsHeld) {
  const Bucket lent("s3://lent");
  const auto task = [&lent, own = Bucket("s3://own"), disk = std::unique_ptr<Source>(new Disk),
                     shared = std::shared_ptr<Source>(std::make_shared<Bucket>("s3://shared"))] {
    return text(lent.url(), own.url(), disk->url(), shared->url(), own.session == static_cast<const Source*>(&own));
  };
  declare_sources();
  EXPECT_EQ(findings(task), "");
  EXPECT_EQ(run_elsewhere<declare_sources>(task), "s3://lent s3://own file: s3://shared 1");
  EXPECT_NE(run_elsewhere(task).find("the sender had declare_base_codec for"), std::string::npos);
}

TEST(BaseCodecs, ALoadThatMakesAnotherClassOrNoneThrows) {
#ifdef SHIPSCAN_SANITIZED
  const __lsan::ScopedDisabler half_built_objects_leak;
#endif
  declare_sources();
  const auto thrown = [](const char* url) {
    try {
      static_cast<void>(unpack<Bucket>(pack(Bucket(url))));
    } catch (const std::invalid_argument& error) {
      return std::string(error.what());
    }
    return std::string();
  };
  EXPECT_TRUE(thrown("wrong").ends_with("Disk where shipscan::test::Bucket was sent")) << thrown("wrong");
  EXPECT_TRUE(thrown("other").ends_with("has not called emplace()"));
}

}  // namespace
}  // namespace shipscan::test
