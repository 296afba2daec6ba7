#include "tests/support/generator.h"

#include <array>

#include <fmt/format.h>

#include "tests/support/basics.h"

namespace epochal::test {
namespace {

// A table is named for its type, so that most records suit it.
constexpr std::array<std::string_view, 3> kTypes = {"long", "double", "string"};

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed), type_(Pick(kTypes)) {}

  std::string Generate() {
    const uint64_t kind = random_.Below(100);
    if (kind == 0) {
      Start("upgrade");
      Add("level", random_.OneIn(4) ? 99 : 1);
    } else if (kind < 30) {
      OnView(kind);
    } else if (kind < 36) {
      OnTable(kind);
    } else {
      OnPartition(kind);
    }
    return line_ + "}";
  }

 private:
  void OnView(uint64_t kind) {
    Start(kind < 4    ? "createMv"
          : kind < 5  ? "dropMv"
          : kind < 17 ? "alterPartitionStates"
                      : "addTask");
    Add("mv", Name("v", 3));
    if (kind < 4) {
      Maybe("ivm", !random_.OneIn(3));
      Maybe("taskHistory", 1 + random_.Below(3));
    }
    if (kind < 5) return;
    if (kind >= 17) Add("task", Task());
    if (!random_.OneIn(4)) Add("partitionStates", States());
    Maybe("merge", !random_.OneIn(4));
  }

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

  std::string Task() {
    std::string task = R"({"id":)" + Name("t", 12);
    task += R"(,"status":)" + Quoted(Pick(std::array{"success", "failed", "cancelled"}));
    if (random_.OneIn(3)) task += fmt::format(R"(,"startedAt":{})", random_.Below(2));
    if (random_.OneIn(3)) task += fmt::format(R"(,"finishedAt":{})", random_.Below(2));
    if (random_.OneIn(3)) task += R"(,"error":)" + Quoted(Pick(std::array{"", "out of time"}));
    return task + "}";
  }

  std::string States() {
    std::vector<std::string> entries;
    for (const char* name : {"p2", "p10", "\xc3\xa9"}) {
      if (random_.OneIn(2)) continue;
      const uint64_t refresh = random_.Below(3);
      entries.push_back(fmt::format(R"("{}":{{"refreshEpoch":{},"latestEpoch":{}}})", name, refresh,
                                    random_.Below(3)));
    }
    return fmt::format("{{{}}}", fmt::join(entries, ","));
  }

  std::string Records(bool loading) {
    const std::string_view type = random_.OneIn(30) ? Pick(kTypes) : type_;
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

  template <typename T, size_t kSize>
  T Pick(const std::array<T, kSize>& choices) {
    return choices[random_.Below(kSize)];
  }
  static std::string Quoted(std::string_view text) { return fmt::format("\"{}\"", text); }
  std::string Name(std::string_view prefix, uint64_t names) {
    return fmt::format("\"{}{}\"", prefix, random_.Below(names));
  }

  void Start(std::string_view op) { line_ = R"({"op":)" + Quoted(op); }
  template <typename T>
  void Add(std::string_view member, const T& value) {
    line_ += fmt::format(",\"{}\":{}", member, value);
  }
  template <typename T>
  void Maybe(std::string_view member, const T& value) {
    if (random_.OneIn(2)) Add(member, value);
  }

  Random random_;
  const std::string_view type_;
  std::string line_;
};

}  // namespace

std::vector<std::string> OpeningOperations() {
  std::vector<std::string> lines = {R"({"op":"createMv","mv":"v0","taskHistory":3})"};
  for (const std::string_view type : kTypes) {
    lines.push_back(
        fmt::format(R"({{"op":"createTable","table":"{0}","comparisonType":"{0}"}})", type));
    lines.push_back(fmt::format(R"({{"op":"startConsuming","table":"{}","segment":"s0"}})", type));
  }
  return lines;
}

std::string RandomOperation(uint64_t seed) { return Generator(seed).Generate(); }

std::vector<std::string> AcceptedOperations(uint64_t seed, size_t count) {
  std::vector<std::string> lines = OpeningOperations();
  state::State state;
  for (const std::string& line : lines) Must(ApplyLine(line, state));
  for (Random random(seed); lines.size() < count;) {
    std::string line = RandomOperation(random.Word());
    if (ApplyLine(line, state).ok()) lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace epochal::test
