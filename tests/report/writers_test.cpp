#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <sstream>
#include <string>

#include "core/recorder.hpp"
#include "report/printable.hpp"
#include "support/reports.hpp"

namespace shipscan::test {
namespace {

// A report as a reader for another language would make it, with a source line that is not in any file.
Report sample(const std::string& source = "\tloader = DataLoader(dataset, size=64)") {
  const Options options{.silence_codes = {"lock"}};
  const core::Type function{"function"};
  const core::Type client{"Client"};
  const core::Type array{"ndarray"};
  const core::Edge dataset{"dataset", &function, Location{"train.py", 41, 0, source, "dataset", "is captured"}};
  const core::Edge table{"TABLE", &function};
  const core::Edge alias{"alias", &function};

  core::Recorder recorder(options, "cloudpickle", "train", function);
  recorder.add_bytes(2100);
  recorder.enter(dataset, client);
  recorder.add_bytes(1'100'000);
  recorder.report({Code::tls_context});
  recorder.report({Code::lock});
  recorder.leave();
  recorder.enter(table, array);
  recorder.set_detail("float32[100000, 1028]");
  recorder.add_bytes(411'200'000);
  const core::RowId owner = recorder.row();
  recorder.leave();
  recorder.enter(alias, array);
  recorder.share(owner);
  recorder.leave();
  return checked(recorder.finish("pass it with ray.put()"));
}

TEST(Text, TheVerdictComesFirstThenFindingsThenSizes) {
  std::ostringstream out;
  out << sample();
  EXPECT_EQ(out.str(), R"(not shippable with cloudpickle: 1 error, 1 warning, 1 silenced, 412.3 MB

error[tls-context]: a TLS context cannot leave its process
  path: train.dataset  (Client)
   --> train.py:41
    | loader = DataLoader(dataset, size=64)
    |                     ^^^^^^^ `dataset` is captured here
  help: ship the settings (host, certificate paths) and create the client on the worker

warning[large-capture]: one captured value is 99.7% of the payload
  path: train.TABLE  (ndarray, float32[100000, 1028], 411.2 MB)
  help: pass it with ray.put()

silenced[lock]: train.dataset

  411.2 MB  99.7% ████████████████████  train.TABLE  (ndarray, float32[100000, 1028])
                                          shared with train.alias
    1.1 MB   0.2%                       train.dataset  (Client)
    2.1 kB                              [other]
)");
}

TEST(Text, TheCaretCountsCharactersAndControlCodesAreDropped) {
  const std::string text = sample("größe\x1b= dataset").to_text();
  EXPECT_NE(text.find("| größe = dataset\n    |         ^^^^^^^ "), std::string::npos) << text;
}

TEST(Text, NamesAreSpelledOutUnlessTheyArePrintableUtf8) {
  EXPECT_EQ(report::printable("größe 📦 <b>"), "größe 📦 <b>");
  EXPECT_EQ(report::printable("\x1b[2J\n\u009b\u2028"), R"(\x1b[2J\x0a\x9b\u2028)");
  // A stray byte, an overlong escape, a surrogate, and a character that is cut short.
  EXPECT_EQ(report::printable("\x9b \xC0\x9B \xED\xA0\x80 \xE2\x82"), R"(\x9b \xc0\x9b \xed\xa0\x80 \xe2\x82)");
}

TEST(Json, HasTheDocumentedKeys) {
  const auto json = nlohmann::json::parse(sample().to_json());
  EXPECT_EQ(json["schema"], 1);
  EXPECT_EQ(json["ok"], false);
  EXPECT_EQ(json["serializer"], "cloudpickle");
  EXPECT_EQ(json["total_bytes"], 412'302'100);
  EXPECT_EQ(json["findings"][0]["code"], "tls-context");
  EXPECT_EQ(json["findings"][0]["severity"], "error");
  EXPECT_EQ(json["findings"][0]["location"]["line"], 41);
  EXPECT_EQ(json["findings"][0]["count"], 1);
  EXPECT_TRUE(json["findings"][1].at("location").is_null());
  EXPECT_EQ(json["silenced"][0]["code"], "lock");
  EXPECT_EQ(json["largest"][0]["path"], "train.TABLE");
  EXPECT_EQ(json["tree"]["children"][2]["name"], "[other]");
}

TEST(Json, IsValidWhateverTheSourceFilesEncoding) {
  EXPECT_TRUE(nlohmann::json::accept(sample("gr\xF6\xDF"
                                            "e = \"dataset\\\"")
                                         .to_json()));
}

}  // namespace
}  // namespace shipscan::test
