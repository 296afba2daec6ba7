// golden record and check, and the reference that the tool prints of itself.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "replay/directory/scratch.h"
#include "tests/support/generator.h"
#include "tests/support/json.h"

namespace epochal::test {
namespace {

using testing::HasSubstr;

TEST(GoldenCommands, AFrozenStoreIsHeldToItsDump) {
  const replay::Scratch scratch;
  const std::string store = Fill(scratch / "store", AcceptedOperations(1, 50));
  const std::string frozen = scratch / "frozen";
  Succeed({"checkpoint", store});
  const auto writer = StartWriter(store);
  writer->Write("{\"op\":\"createMv\",\"mv\":\"live\"}\n");
  writer->ReadLine();
  EXPECT_EQ(JsonOf({"golden", "record", store, frozen})["index"], 51);
  EXPECT_EQ(ReadFile(frozen + "/dump.json"), DumpOf(store));
  EXPECT_THAT(Refusal({"golden", "record", store, frozen}), HasSubstr("name a new one"));
  const auto before = ReadTree(frozen);
  Succeed({"golden", "check", frozen, EPOCHAL_SOURCE_DIR "/tests/golden/level-1"});
  EXPECT_TRUE(ReadTree(frozen) == before);

  Json dump = Json::parse(before.at("dump.json"));
  dump["mvs"]["live"].erase("syncWindow");  // As if a later release had added it.
  WriteFile(frozen + "/dump.json", dump.dump(2));
  Succeed({"golden", "check", frozen});
  dump["mvs"]["live"].update({{"ivm", false}, {"tasks", {1}}, {"old", nullptr}});
  WriteFile(frozen + "/dump.json", dump.dump());
  EXPECT_EQ(JsonOf({"golden", "check", frozen}, 1)["differences"],
            Json({"store: mvs.live.ivm was false and is true", "store: mvs.live.old is gone",
                  "store: mvs.live.tasks was a list of 1 and is a list of 0"}));

  std::filesystem::resize_file(frozen + "/store/journal/00000000000000000001.log", 5000);
  EXPECT_THAT(Refusal({"golden", "check", frozen}, "", 3), HasSubstr("damaged"));
  std::filesystem::remove_all(frozen + "/store");
  EXPECT_THAT(Refusal({"golden", "check", frozen}), HasSubstr("holds no store"));
}

TEST(GoldenCommands, KeysAreMatchedAndNamedWhateverSavedTheDump) {
  const replay::Scratch scratch;
  const std::string frozen = scratch / "frozen";
  const std::string store = Fill(
      scratch / "store",
      {R"({"op":"createTable","table":"t","comparisonType":"double"})",
       R"({"op":"addSegment","table":"t","segment":"s","records":[{"key":"b","value":1},{"key":"c","value":2},{"keyHex":"ff","value":3}]})"});
  std::filesystem::create_directories(frozen +
                                      "/epochal-unfinished/journal");  // An interrupted attempt's.
  Succeed({"golden", "record", store, frozen});

  Json dump = Json::parse(ReadFile(frozen + "/dump.json"));
  Json& keys = dump["tables"]["t"]["partitions"]["0"]["keys"];
  keys[0]["value"] = 1;
  keys[1]["value"] = 7.5;
  keys[2]["doc"] = 9;
  keys.insert(keys.begin(), Json{{"key", "a"}});
  WriteFile(frozen + "/dump.json", Encoded(dump.dump(2), "UTF-16"));
  EXPECT_EQ(JsonOf({"golden", "check", frozen}, 1)["differences"],
            Json({R"(store: tables.t.partitions.0.keys["a"] is gone)",
                  R"(store: tables.t.partitions.0.keys["b"].value was 1 and is 1.0)",
                  R"(store: tables.t.partitions.0.keys["c"].value was 7.5 and is 2.0)",
                  "store: tables.t.partitions.0.keys[0xff].doc was 9 and is 2"}));

  dump = Json::parse(DumpOf(store));
  Json& reordered = dump["tables"]["t"]["partitions"]["0"]["keys"];
  reordered = Json::array({reordered[2], reordered[0]});
  WriteFile(frozen + "/dump.json", dump.dump());
  EXPECT_EQ(JsonOf({"golden", "check", frozen}, 1)["differences"],
            Json::array({R"(store: tables.t.partitions.0.keys["c"] is new)",
                         "store: tables.t.partitions.0.keys has another order, or repeats a key"}));

  for (const char* text : {"", "{}", R"({"index":)"}) {
    WriteFile(frozen + "/dump.json", text);
    const Json line = JsonOf({"golden", "check", frozen}, 2);
    EXPECT_EQ(line["ok"], false);
    EXPECT_THAT(line["message"].get<std::string>(), HasSubstr("cut short"));
  }
  EXPECT_THAT(Refusal({"golden", "check", scratch / "mistyped"}), HasSubstr("no folder"));
  std::filesystem::resize_file(store + "/journal/00000000000000000001.log", 5000);
  EXPECT_THAT(Refusal({"golden", "record", store, scratch / "other"}, "", 3),
              HasSubstr(store + "/journal"));
}

TEST(Reference, BashCompletesCommandsAndTheirOptions) {
  const auto complete = [](const std::string& words) {
    return RunProgram({"bash", "-c",
                       Succeed({"reference", "bash"}) + "COMP_WORDS=(epochal " + words +
                           "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _epochal; echo -n "
                           "\"${COMPREPLY[*]}\""})
        .out;
  };
  EXPECT_EQ(complete("i"), "init info import");
  EXPECT_EQ(complete("import ''"), "rows doris");
  EXPECT_EQ(complete("import doris dump.txt --a"), "--after");
  EXPECT_EQ(complete("diff ''"), "");
  EXPECT_EQ(complete("upgrade meta --l"), "--level");
  EXPECT_EQ(complete("reference ''"), "man bash");
  EXPECT_EQ(complete("import rows a.csv --type d"), "double");
}

TEST(Reference, TheManualNamesEveryCommandAndOption) {
  std::string manual;
  for (const auto& page : ReadTree(EPOCHAL_SOURCE_DIR "/docs")) manual += page.second;
  for (std::string line : SplitLines(Succeed({"reference", "man"}))) {
    const bool option = line.starts_with(R"(\fB\&\-\-)");
    if (!option && !line.starts_with(".SS")) continue;
    line =
        option ? line.substr(5, line.find("\\fR") - 5) : line.substr(line.find_last_of("& ") + 1);
    std::erase(line, '\\');
    EXPECT_NE(manual.find(line), std::string::npos) << line;
  }
}

}  // namespace
}  // namespace epochal::test
