#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "support/reports.hpp"
#include "support/resources.hpp"

namespace shipscan::test {
namespace {

struct Shared {
  virtual ~Shared() = default;
  Log log;
  std::vector<char> data = std::vector<char>(1000);
};
struct Left : virtual Shared {
  int left = 1;
};
struct Right : virtual Shared {
  std::FILE* right = open_file();
};
struct Padding {
  virtual ~Padding() = default;
  std::array<long, 5> words{};
};
struct Diamond : Padding, Left, Right {};
struct Outer : virtual Diamond {};

TEST(Classes, AVirtualBaseIsWalkedOnce) {
  const Report report = scan(Diamond());
  EXPECT_EQ(summary(report), "file-handle Diamond.right; file-handle Diamond.log.file");
  EXPECT_EQ(node_at(report, "Diamond.data").bytes, 1008U);
}

TEST(Classes, AVirtualBaseOfAVirtualBaseIsFound) {
  EXPECT_EQ(findings(Outer()), "file-handle Outer.right; file-handle Outer.log.file");
}

TEST(Classes, APointerToAnyBaseLeadsToTheWholeObject) {
  const Diamond diamond;
  const Left* left = &diamond;
  const Shared& shared = diamond;
  EXPECT_EQ(findings([left] { return left; }), "file-handle task.left.right; file-handle task.left.log.file");
  EXPECT_EQ(findings([&shared, left] { return left == &shared; }),
            "file-handle task.shared.right; file-handle task.shared.log.file");
  EXPECT_EQ(scan(shared).tree().type, "shipscan::test::Diamond");
}

TEST(Classes, AMemberInABasesTailPaddingIsNotHiddenByAReferenceToTheBase) {
  struct Base {
    std::string name;
    int count = 0;
  };
  struct Derived : Base {
    int fd = -1;
  };
  static_assert(sizeof(Derived) == sizeof(Base));
  const Channel pipe(Channel::Kind::pipe);
  Derived whole;
  whole.fd = pipe[0];
  const Base& base = whole;
  EXPECT_EQ(findings([&base, &whole] { return base.count + whole.fd; }), "file-handle task.whole.fd");
}

TEST(Classes, BitFieldsCostTheBytesTheyTouch) {
  struct Flags {
    std::string name;
    unsigned fd : 3 = 1;
    unsigned level : 9 = 2;
    std::FILE* file = nullptr;
    std::uint64_t wide : 33 = 3;
  };
  EXPECT_EQ(findings(Flags()), "");
  EXPECT_EQ(payload(Flags()), 8U + 2 + 8 + 5);
}

TEST(Classes, StaticAndEmptyMembersCostNothing) {
  struct Empty {};
  struct Holder : Empty {
    [[no_unique_address]] Empty tag;
    std::string name = "abc";
  };
  EXPECT_EQ(payload(Holder()), 8U + 3);
}

struct WithStatic {
  static inline std::FILE* shared_file = stderr;
  int value = 0;
};

TEST(Classes, StaticMembersAreNotShipped) {
  EXPECT_NE(WithStatic::shared_file, nullptr);
  EXPECT_EQ(findings(WithStatic()), "");
  EXPECT_EQ(payload(WithStatic()), sizeof(int));
}

TEST(Classes, AnonymousMembersAreSeenThrough) {
  struct Holder {
    __extension__ struct {
      int count;
      std::FILE* file;
    };
  };
  Holder holder{};
  holder.file = open_file();
  EXPECT_EQ(findings(holder), "file-handle Holder.file");
}

TEST(Classes, PackedMembersAreReadWhereTheyAre) {
  struct [[gnu::packed]] Packet {
    char tag = 'p';
    std::FILE* file = open_file();
  };
  EXPECT_EQ(findings(std::vector<Packet>(3)), "file-handle object[*].file x3");
}

TEST(Classes, MemberPointersAreCode) {
  struct Model {
    virtual ~Model() = default;
    [[nodiscard]] int plain() const { return size; }
    [[nodiscard]] virtual int overridable() const { return size + 1; }
    int size = 0;
  };
  const auto task = [a = &Model::plain, b = &Model::overridable, c = &Model::size] { return a && b && c; };
  EXPECT_EQ(findings(task), "");
  EXPECT_EQ(payload(task), 16U + 16 + 8);
}

TEST(Unions, OneOfPlainMembersIsBytes) {
  union Number {
    int fd;
    double real;
  };
  EXPECT_EQ(findings(Number{1}), "");
  EXPECT_EQ(payload(Number{1}), sizeof(double));
}

TEST(Unions, OneThatMayHoldAPointerIsAmbiguousUnlessItIsZero) {
  struct Slot {
    union {
      long number;
      const float* data;
    } value;
  };
  EXPECT_EQ(findings(Slot{{0}}), "");
  EXPECT_EQ(findings(Slot{{7}}), "ambiguous-type Slot.value");
}

TEST(Classes, AnObjectBuiltInAByteArrayIsNotPassedUnseen) {
  struct Arena {
    alignas(Log) std::array<std::byte, 64> storage{};
    Log* log = nullptr;
  };
  Arena arena;
  arena.log = new (arena.storage.data()) Log;
  EXPECT_EQ(findings(arena), "unsupported-type Arena.log");
}

}  // namespace
}  // namespace shipscan::test
