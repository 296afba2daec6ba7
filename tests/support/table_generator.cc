#include "tests/support/line_builder.h"

namespace epochal::test {
namespace {

class TableGenerator : LineBuilder {
 public:
  explicit TableGenerator(Random& random) : LineBuilder(random), type_(Pick(kTableTypes)) {}

  std::string Generate() {
    const uint64_t kind = 30 + random_.Below(70);
    kind < 36 ? OnTable(kind) : OnPartition(kind);
    return Finish();
  }

 private:
  void OnTable(uint64_t kind) {
    Start(kind < 34 ? "createTable" : kind < 35 ? "dropTable" : "offloadFailure");
    Add("table", Quoted(type_));
    if (kind < 34) {
      Add("comparisonType", Quoted(type_));
      Maybe("snapshotMetadata", random_.OneIn(2));
    } else if (kind == 35) {
      Add("segment", Name("s", 3));
      Maybe("error", Quoted("disk\\n\\u00e9"));
    }
  }

  void OnPartition(uint64_t kind) {
    if (kind < 42) return StartInPartition("takeSnapshot");
    if (kind < 46) return StartOnSegment("removeSegment");
    if (kind < 54) {
      StartOnSegment("startConsuming");
      Maybe("sequence", random_.Below(3));
      Maybe("startOffset", random_.Below(3));
    } else if (kind < 64) {
      StartOnSegment("addSegment");
      Maybe("sequence", random_.Below(3));
      Add("records", Records(/*loading=*/true));
    } else if (kind < 71) {
      StartOnSegment("replaceSegment");
      Add("records", Records(/*loading=*/true));
    } else {
      StartOnSegment("addRecords");
      Add("records", Records(/*loading=*/false));
      if (random_.OneIn(5)) Add("fromOffset", random_.Below(4));
      if (random_.OneIn(4)) Add("endOffset", random_.Below(40));
    }
  }

  void StartInPartition(std::string_view op) {
    Start(op);
    Add("table", Quoted(type_));
    if (random_.OneIn(5)) Add("partition", 7);
  }

  void StartOnSegment(std::string_view op) {
    StartInPartition(op);
    Add("segment", Name("s", random_.OneIn(2) && op == "addRecords" ? 1 : 3));
  }

  std::string Records(bool loading) {
    const std::string_view type = random_.OneIn(30) ? Pick(kTableTypes) : type_;
    std::vector<std::string> records(random_.Below(random_.OneIn(20) ? 200 : 7));
    uint64_t doc = 0;
    for (std::string& record : records) {
      record = "{" + Key(records.size());
      record += R"(,"value":)" + Comparison(type);
      if (random_.OneIn(5)) record += R"(,"delete":true)";
      if (loading && random_.OneIn(6)) {
        doc += random_.Below(random_.OneIn(4) ? 20'000 : 3);
        record += fmt::format(R"(,"doc":{})", doc);
      }
      record += "}";
      ++doc;
    }
    return fmt::format("[{}]", fmt::join(records, ","));
  }

  std::string Key(size_t batch) {
    if (!random_.OneIn(8)) return R"("key":)" + Name("k", 6 + batch);
    if (random_.OneIn(4)) return R"("key":)" + Quoted(std::string(253 + random_.Below(4), 'x'));
    return Pick(std::array{R"("key":"")", R"("key":7)", R"("key":"7")", R"("keyHex":"ff00")",
                           R"("keyHex":"6b31")"});
  }

  std::string Comparison(std::string_view type) {
    if (type == "string")
      return Quoted(Pick(std::array{"", "a", "b", "ab", "\xc3\xa9", "a longer one"}));
    if (type == "double" && random_.OneIn(2)) {
      return Pick(std::array{"-0.0", "0.5", "-1.5", "2.0", "1e300"});
    }
    if (random_.OneIn(40)) return Pick(std::array{"9223372036854775807", "-9223372036854775808"});
    return std::to_string(static_cast<int>(random_.Below(6)) - 2);
  }

  const std::string_view type_;
};

}  // namespace

std::string RandomTableOperation(Random& random, const state::State& /*state*/) {
  return TableGenerator(random).Generate();
}

}  // namespace epochal::test
