// `import rows` on the output of Debezium, Maxwell and kcat, and on files that it cannot read.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "replay/directory/scratch.h"
#include "tests/support/json.h"

namespace epochal::test {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

class Envelopes : public testing::Test {
 protected:
  using Words = std::vector<std::string>;

  Words Command(const std::string& text, Words options) const {
    WriteFile(scratch_ / "rows", text);
    options.insert(options.begin(), {"import", "rows", scratch_ / "rows", "--table", "t"});
    return options;
  }

  // Each key of the table that results, as "partition/key=value" with "!" for a tombstone.
  Words Keys(const Words& lines, const Words& options) const {
    Words command = Command(JoinLines(lines), options);
    const std::string operations = Succeed(command);
    command[2] = "-";
    EXPECT_EQ(Succeed(command, JoinLines(lines)), operations);
    const replay::Scratch store;
    Succeed({"apply", store.path(), "--create"}, operations);
    const Json dump = JsonOf({"dump", store.path(), "--keys"});
    Words keys;
    for (const auto& [number, partition] : dump["tables"]["t"]["partitions"].items()) {
      for (const Json& key : partition["keys"]) {
        keys.push_back(fmt::format("{}/{}={}{}", number, key["key"].get<std::string>(),
                                   key["value"].dump(), key["deleted"] ? "!" : ""));
      }
    }
    return keys;
  }

  std::string Refused(const Words& lines, const Words& options) const {
    return Refusal(Command(JoinLines(lines), options));
  }

 private:
  const replay::Scratch scratch_;
};

TEST_F(Envelopes, WithoutAValueTheLaterRowWins) {
  Words lines = {"id,gone"};
  for (int i = 0; i < 5; ++i) lines.insert(lines.end(), {"a,1", "b,0", "a,0", "b,1"});
  EXPECT_EQ(Keys(lines, {"--key", "id", "--delete", "gone", "--segment-rows", "3"}),
            (Words{"0/a=19", "0/b=20!"}));
  EXPECT_THAT(Refused(lines, {"--key", "id", "--type", "string"}), HasSubstr("needs --value"));
  EXPECT_THAT(Refused(lines, {}), HasSubstr("--key is required"));
}

TEST_F(Envelopes, DebeziumComesWithOrWithoutItsWrapper) {
  const Words events = {
      R"({"before":null,"after":{"id":1,"v":7},"source":{"lsn":5},"op":"r","ts_ms":10})",
      R"({"before":null,"after":{"id":2,"v":8},"source":{"lsn":6},"op":"c","ts_ms":20})",
      R"({"before":{"id":1,"v":null},"after":null,"source":{"lsn":7},"op":"d","ts_ms":30})", "null",
      R"({"op":"m","ts_ms":40,"message":{}})"};
  Words wrapped = {"null"};
  for (const std::string& event : events)
    wrapped.push_back(R"({"schema":{"fields":[{"field":"id"}]},"payload":)" + event + "}");
  for (const Words& lines : {events, wrapped}) {
    const auto keys = [&](const char* key, const char* value) {
      return Keys(lines, {"--format", "debezium", "--key", key, "--value", value});
    };
    EXPECT_EQ(keys("id", "ts_ms"), (Words{"0/1=30!", "0/2=20"}));
    EXPECT_EQ(keys("after.id", "source.lsn"), (Words{"0/1=7!", "0/2=6"}));
    EXPECT_EQ(keys("id", "v"), (Words{"0/1=7!", "0/2=8"}));
  }
  const Words options = {"--format", "debezium", "--key", "id"};
  EXPECT_THAT(Epochal(Command(JoinLines(events), options)).err, HasSubstr("skipped 2 messages"));
  EXPECT_THAT(Refused({events[0], R"({"op":"t"})"}, options), HasSubstr(":2: the table is trunc"));
  EXPECT_THAT(Refused({R"({"id":1})"}, options), HasSubstr("leave out --format"));
  EXPECT_THAT(Refused({events[0]}, {"--key", "id"}), HasSubstr("give --format debezium"));
}

TEST_F(Envelopes, ADumpMayStartWithNullsInAnyLayout) {
  const std::string event = R"({"after":{"id":1,"v":7},"op":"c"})";
  const std::string pretty = Json::parse(event).dump(2);
  for (const Words& lines :
       {Words{"null", "", "null", pretty, "null"}, Words{"null\r", pretty + "\r"},
        Words{"[null," + event + ",null]"}, Words{"[", "  null,", pretty, "]"}}) {
    EXPECT_EQ(Keys(lines, {"--format", "debezium", "--key", "id", "--value", "v"}), Words{"0/1=7"});
  }
  EXPECT_THAT(Refused({"null\r" + event + "\r"}, {"--format", "debezium", "--key", "id"}),
              HasSubstr("the lines end in CR alone"));
}

TEST_F(Envelopes, ADeleteTakesEffectWhateverItsRowHolds) {
  const Words events = {R"({"after":{"id":1,"v":5},"op":"c"})",
                        R"({"after":{"id":2,"v":900},"op":"c"})",
                        R"({"after":{"id":3,"v":2},"op":"c"})",
                        R"({"ts_ms":1})",
                        R"({"status":"BEGIN","id":"7","event_count":null})",
                        R"({"ddl":"ALTER TABLE t"})",
                        R"({"before":{"id":1,"v":0},"op":"d"})",
                        R"({"before":{"id":3,"v":0},"op":"d"})",
                        R"({"after":{"id":3,"v":3},"op":"c"})",
                        R"({"before":{"id":2,"v":900},"after":{"id":4,"v":1},"op":"u"})"};
  const Words options = {"--format", "debezium", "--key", "id", "--value", "v"};
  const Words expected = {"0/1=5!", "0/2=900!", "0/3=3", "0/4=1"};
  EXPECT_EQ(Keys(events, options), expected);

  Words dumped;
  for (const std::string& event : events) {
    dumped.push_back(Json{{"topic", "x"},
                          {"partition", 0},
                          {"offset", dumped.size()},
                          {"key", "k"},
                          {"payload", R"({"schema":{},"payload":)" + event + "}"}}
                         .dump());
  }
  EXPECT_EQ(Keys(dumped, options), expected);
  EXPECT_EQ(Keys({dumped[0], dumped[6]}, {"--format", "kcat"}), Words{"0/k=6!"});
}

TEST_F(Envelopes, MaxwellDeletesAKeyThatChangesAndKeepsTablesApart) {
  const auto event = [](const char* table, const char* type, int ts, const char* rest) {
    return fmt::format(R"({{"database":"d","table":"{}","type":"{}","ts":{},{}}})", table, type, ts,
                       rest);
  };
  Words lines = {event("a", "bootstrap-start", 1, R"("data":{})"),
                 event("a", "bootstrap-insert", 1, R"("data":{"id":1,"type":"x"})"),
                 event("a", "insert", 2, R"("data":{"id":2,"type":"y"})"),
                 event("a", "update", 3, R"("data":{"id":3,"type":"y"},"old":{"id":2})"),
                 event("b", "table-alter", 3, R"("sql":"")"),
                 event("a", "delete", 4, R"("data":{"id":1,"type":"x"})")};
  Words options = {"--format", "maxwell", "--key", "id", "--value", "ts"};
  const Words expected = {"0/1=4!", "0/2=3!", "0/3=3"};
  EXPECT_EQ(Keys(lines, options), expected);
  EXPECT_EQ(Keys(lines, {"--format", "maxwell", "--key", "type", "--value", "ts"}),
            (Words{"0/x=4!", "0/y=3"}));

  lines.push_back(event("b", "insert", 5, R"("data":{"id":1})"));
  EXPECT_THAT(Refused(lines, options), HasSubstr(":7: this message is of \"d.b\""));
  options.insert(options.end(), {"--source", "*.a"});
  EXPECT_EQ(Keys(lines, options), expected);
  options.back() = "a";
  EXPECT_THAT(Refused(lines, options), HasSubstr("matches no message"));
}

TEST_F(Envelopes, KcatHasDefaultsAndReachesIntoThePayload) {
  const auto message = [](int partition, int offset, const Json& key, const Json& payload) {
    return Json{{"topic", "x"}, {"partition", partition}, {"offset", offset}, {"ts", 100 + offset},
                {"key", key},   {"payload", payload}}
        .dump();
  };
  const Words lines = {message(0, 4, "a", R"({"id":"a","key":0,"in":{"v":50}})"),
                       message(3, 1, "b", R"({"id":"b","in":{"v":20}})"),
                       "% Reached end of topic x [3] at offset 2", message(0, 6, "a", nullptr)};
  EXPECT_EQ(Keys(lines, {"--format", "kcat"}), (Words{"0/a=6!", "3/b=1"}));
  EXPECT_EQ(Keys(lines, {"--format", "kcat", "--key", "id", "--value", "ts"}),
            (Words{"0/a=106!", "3/b=101"}));
  EXPECT_EQ(Keys(lines, {"--format", "kcat", "--value", "in.v"}), (Words{"0/a=50!", "3/b=20"}));
  EXPECT_EQ(Keys({message(0, 0, "a", "{not JSON")}, {"--format", "kcat"}), Words{"0/a=0"});

  const Words by_id = {"--format", "kcat", "--key", "id"};
  EXPECT_EQ(Keys({message(0, 0, R"({"id":9})", {{"id", 9}}), message(0, 1, R"({"id":9})", nullptr)},
                 by_id),
            Words{"0/9=1!"});
  EXPECT_THAT(Refused({message(0, 0, "a", R"({"id":9})"), message(0, 1, "a", nullptr)}, by_id),
              HasSubstr(":2: this delete has no"));
  EXPECT_THAT(Refused({R"({"key":"a","payload":null,"payload_error":"no schema"})"}, by_id),
              HasSubstr("could not decode"));
}

TEST_F(Envelopes, OtherDumpsAndBinaryFilesSayWhatToUse) {
  for (const auto& [text, advice] : std::vector<std::pair<std::string, std::string>>{
           {"CreateTime:17\tPartition:0\tOffset:3\ta\tb\n", "kcat -C -J"},
           {"a\t{\"id\":1}\n", "kcat -C -J"},
           {"a:{\"id\":1}\n", "kcat -C -J"},
           {"{\"id\":1}\t{\"id\":1}\n", "kcat -C -J"},
           {"Dumping 00000000000000000000.log\nLog starting offset: 0\n", "kcat -C -J"},
           {R"({"topic":"x","key":"a","value":"{}","partition":0,"offset":0})", "kcat -C -J"},
           {"\0\0\0\0\0\0\0\0\0\0\0\x44\0\0\0\0\2"s, "is binary"},
           {"Obj\1\4\x16"s + "avro.schema", "is Avro"},
           {"PAR1\x15\4\x15", "is Parquet"}}) {
    EXPECT_THAT(Refusal(Command(text, {"--key", "id"})), HasSubstr(advice)) << text;
    EXPECT_THAT(Refusal(Command(text, {"--format", "kcat"})), HasSubstr(advice)) << text;
  }
}

}  // namespace
}  // namespace epochal::test
