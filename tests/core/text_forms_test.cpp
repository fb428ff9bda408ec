#include <gtest/gtest.h>

#include <cstdint>
#include <shipscan/codes.hpp>

#include "core/codes.hpp"
#include "core/path.hpp"
#include "core/units.hpp"

namespace shipscan::core {
namespace {

TEST(Keys, FieldAndParameterNamesMayBeShown) {
  for (const char* key : {"lr", "learning_rate", "layer1.0.conv2.weight", "0.bias", "maxLength", "col9731"}) {
    EXPECT_TRUE(looks_like_name(key)) << key;
  }
}

TEST(Keys, DataAndSecretsMayNot) {
  for (const char* key : {"", "1234", "two words", "a/b.jpg", "ann@example.org", "AKIAIOSFODNN7EXAMPLE",
                          "user_20240131", "d41d8cd98f00", "hf_xQzRtYuVwKpLmNbHgF", "10.0.0.1"}) {
    EXPECT_FALSE(looks_like_name(key)) << key;
  }
}

TEST(Keys, TheRuleIsTheSameInEveryScript) {
  for (const char* key :
       {"é", "données", "e\u0301tat", "скорость_обучения", "学习率", "ラーニングレート", "वज़न", "слой1.вес"}) {
    EXPECT_TRUE(looks_like_name(key)) << key;
  }
  for (const char* key :
       {"deux\u00a0mots", "名前、住所", "明天下午三点在老地方见面别告诉别人", "客户１２３４５６", "١٢٣", "📦",
        "пАрОлЬдЛяВх", "a\u200fb", "a\u200bb", "a\u009bb", "a\u3164", "gr\xF6", "a\xED\xA0\x80"}) {
    EXPECT_FALSE(looks_like_name(key)) << key;
  }
}

TEST(Patterns, ANumberMatchesHoweverItIsSpelled) {
  const auto covers = [](const char* pattern, const char* path) {
    return PathPattern(pattern).covers(split_path(path));
  };
  for (const char* pattern : {"encoder.0.weight", "encoder[0].weight", "encoder.*.weight", "encoder[*].weight"}) {
    EXPECT_TRUE(covers(pattern, "net.encoder[0].weight")) << pattern;
    EXPECT_TRUE(covers(pattern, "net.encoder.0.weight")) << pattern;
  }
  EXPECT_TRUE(covers("table[3]", "job.table[#3]"));
  EXPECT_FALSE(covers("table[#3]", "job.table[3]"));
  EXPECT_FALSE(covers("encoder.0", "net.encoder[10]"));
  EXPECT_FALSE(covers("table.*", "job.table['key']"));
}

TEST(Units, BytesAreDecimalAndRoundIntoTheNextUnit) {
  EXPECT_EQ(format_bytes(999), "999 B");
  EXPECT_EQ(format_bytes(2'149), "2.1 kB");
  EXPECT_EQ(format_bytes(999'990), "1.0 MB");
  EXPECT_EQ(format_bytes(UINT64_MAX), "18.4 EB");
}

TEST(Units, CountsAndShares) {
  EXPECT_EQ(format_count(1, "error"), "1 error");
  EXPECT_EQ(format_count(1'234'567, "error"), "1,234,567 errors");
  EXPECT_EQ(format_share(999'999, 1'000'000), "99.9%");
}

TEST(Codes, EachIsFoundByItsName) {
  for (const CodeInfo& row : core::all_codes()) EXPECT_EQ(core::code_named(row.name), row.code) << row.name;
  EXPECT_FALSE(core::code_named("nonsense"));
}

}  // namespace
}  // namespace shipscan::core
