#include <fmt/ranges.h>

#include "tests/support/line_builder.h"

namespace epochal::test {
namespace {

class TableGenerator : LineBuilder {
 public:
  TableGenerator(Random& random, const state::State& state)
      : LineBuilder(random),
        type_(Pick(kTableTypes)),
        name_(state.level >= 3 && random.OneIn(2) ? "partial" : type_),
        number_(random.OneIn(8) ? 7 : 0),
        lifecycle_(state.level >= 3 || random.OneIn(10)),
        level4_(state.level >= 4 ? random.OneIn(2) : random.OneIn(30)),
        table_(state::FindTable(state, name_).value_or(nullptr)),
        partition_(table_ == nullptr ? nullptr
                                     : state::FindPartition(*table_, number_).value_or(nullptr)) {
    if (table_ != nullptr) type_ = kTableTypes[static_cast<size_t>(table_->config.comparison_type)];
  }

  std::string Generate() {
    const uint64_t kind = random_.Below(lifecycle_ ? 100 : 72);
    const bool unwell = table_ != nullptr && table_->health != Health::kHealthy;
    if (table_ == nullptr ? random_.OneIn(2) : kind == 0) {
      Create();
    } else if (lifecycle_ && (kind == 99 || (unwell && random_.OneIn(3)))) {
      Rebuild();
    } else if (level4_ && random_.OneIn(10)) {
      OnMetadata();
    } else if (kind < 3) {
      Fail(kind == 1);
    } else if (kind < 72) {
      OnSegments(kind);
    } else {
      InLifecycle(kind);
    }
    return Finish();
  }

 private:
  void StartOnTable(std::string_view op) {
    Start(op);
    Add("table", Quoted(name_));
  }

  void StartInPartition(std::string_view op) {
    StartOnTable(op);
    if (number_ != 0) Add("partition", number_);
  }

  // Usually on a segment in the state that the operation needs, if there is one.
  void StartOnSegment(std::string_view op, std::optional<SegmentState> wanted = {}) {
    StartInPartition(op);
    std::string name = Name("s", 4);
    if (partition_ != nullptr && !random_.OneIn(8)) {
      for (const auto& [known, id] : partition_->segments.by_name()) {
        if (partition_->segments[id].state == wanted) name = Quoted(known);
      }
    }
    Add("segment", name);
  }

  void Create() {
    StartOnTable("createTable");
    Add("comparisonType", Quoted(type_));
    Maybe("snapshotMetadata", !random_.OneIn(3));
    if (!lifecycle_) return Maybe("parallel", Quoted("allowAlways"));
    Maybe("upsert", Quoted(Pick(std::array{"full", "partial"})));
    Maybe("dropOutOfOrder", random_.OneIn(2));
    Maybe("rewindable", random_.OneIn(2));
    Settings(/*alter=*/false);
  }

  void Settings(bool alter) {
    Maybe("consistency",
          Quoted(Pick(std::array{"restricted", "protected", "protected", "unsafe"})));
    Maybe("replication", 1 + random_.Below(2));
    Maybe("parallel", Quoted(Pick(std::array{"allowAlways", "allowAlways", "allowDuringBuildOnly",
                                             "allowDuringDownloadOnly", "disallowAlways"})));
    if (type_ == "string" && !alter) return;  // That would be malformed.
    Maybe("metadataTtl", random_.Below(5));
    Maybe("deletedKeysTtl", random_.Below(3));
  }

  void Fail(bool for_good) {
    if (for_good) return StartOnTable("dropTable");
    StartOnSegment("offloadFailure");
    Maybe("error", Quoted("disk\\n\\u00e9"));
  }

  void Rebuild() {
    const bool rebuilding = table_ != nullptr && table_->health == Health::kRebuilding;
    if (rebuilding == random_.OneIn(6)) return StartOnTable("rebuildTable");
    StartOnTable("confirmRebuild");
    if (table_ == nullptr || random_.OneIn(4))
      return Add("force", Quoted(Pick(std::array{"", "why not"})));
    std::vector<std::string> entries;
    for (const auto& [number, partition] : table_->partitions) {
      const uint64_t total = random_.OneIn(8) ? 0 : state::ComputeDigest(*partition).total();
      if (!random_.OneIn(8)) entries.push_back(fmt::format(R"("{}":"{:016x}")", number, total));
    }
    if (random_.OneIn(6))
      entries.push_back(fmt::format(R"("10":"{:016X}")", 10 * random_.Below(2)));
    Add("digests", fmt::format("{{{}}}", fmt::join(entries, ",")));
  }

  void OnMetadata() {
    if (random_.OneIn(5)) return StartInPartition("dropPartition");
    random_.OneIn(3) ? StartOnTable("setAttributes")
                     : StartOnSegment("setAttributes", SegmentState::kLoading);
    AddAttributeChanges();
  }

  // The members that every part of a load has.
  void AddPart(bool more, bool with_docs) {
    if (more || (lifecycle_ && random_.OneIn(3))) Add("more", more);
    if (level4_ && !more) Maybe("endOffset", random_.Below(40));
    if (level4_)
      Maybe("yieldsTo",
            Pick(std::array{"[]", R"(["s0"])", R"(["s2","s1","s9"])", R"(["s3","s0","s3"])"}));
    Add("records", Records(with_docs));
  }

  void OnSegments(uint64_t kind) {
    if (kind < 8) return StartInPartition("takeSnapshot");
    if (kind < 12) return StartOnSegment("removeSegment");
    if (kind < 23) {
      StartOnSegment("startConsuming");
      Maybe("sequence", random_.Below(3));
      Maybe("startOffset", random_.Below(3));
      if (level4_) Maybe("attributes", Attributes());
    } else if (kind < 40) {
      const bool add = kind < 30;
      StartOnSegment(
          add ? "addSegment" : "replaceSegment",
          !add && random_.OneIn(2) ? std::optional(SegmentState::kCommitting) : std::nullopt);
      if (add) Maybe("sequence", random_.Below(3));
      if (level4_) Maybe("attributes", Attributes());
      AddPart(/*more=*/lifecycle_ && random_.OneIn(6), /*with_docs=*/true);
    } else {
      StartOnSegment("addRecords", SegmentState::kConsuming);
      Add("records", Records(/*loading=*/false));
      if (random_.OneIn(8)) Add("fromOffset", random_.Below(4));
      if (random_.OneIn(6)) Add("endOffset", random_.Below(40));
    }
  }

  void InLifecycle(uint64_t kind) {
    if (kind < 74) return StartInPartition("rewind");
    if (kind < 78) {
      StartOnTable("alterTable");
      Maybe("snapshotMetadata", !random_.OneIn(3));
      Settings(/*alter=*/true);
    } else if (kind < 82) {
      StartInPartition("sweepKeys");
      Maybe("watermark", Comparison(random_.OneIn(10) || type_ == "string" ? "double" : type_));
    } else if (kind < 89) {
      StartOnSegment("stopConsuming", SegmentState::kConsuming);
      Maybe("next", Quoted(Pick(std::array{"build", "download", "download"})));
      Maybe("forced", random_.OneIn(2));
    } else {
      StartOnSegment("continueSegment", SegmentState::kLoading);
      const bool more = random_.OneIn(4);
      AddPart(more, /*with_docs=*/random_.OneIn(2));
    }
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

  std::string_view type_;
  const std::string_view name_;
  const uint32_t number_;
  const bool lifecycle_;  // Whether to use level 3.
  const bool level4_;
  const state::Table* const table_;
  const state::Partition* const partition_;
};

}  // namespace

std::string RandomTableOperation(Random& random, const state::State& state) {
  return TableGenerator(random, state).Generate();
}

}  // namespace epochal::test
