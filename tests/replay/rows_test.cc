// A RowWriter does what an AddRecords of one record does. Each test feeds twin stores, one each
// way.
#include <cmath>
#include <set>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "epochal/store.h"
#include "replay/admin/history.h"
#include "replay/directory/scratch.h"
#include "replay/recovery/recover.h"
#include "tests/support/basics.h"
#include "tests/support/command_line.h"

namespace epochal::test {
namespace {

std::string TextOf(const KeyLocation* at) {
  if (at == nullptr) return "none";
  const std::string value =
      std::visit([](const auto& v) { return fmt::format("{}", v); }, at->value);
  return fmt::format("{} {} {} {} {}", at->segment, at->doc, value, at->deleted, at->outgoing);
}
std::string TextOf(const std::optional<KeyLocation>& at) { return TextOf(at ? &*at : nullptr); }

class Twins {
 public:
  Twins(int level, const CreateTable& table) {
    for (const char* name : {"rows", "batches"}) {
      stores_.push_back(Must(Store::Create(
          scratch_ / name, {.level = level, .logger = [](Severity, std::string_view) {}})));
    }
    Commit(table);
    for (const uint32_t partition : {0, 1}) {
      Commit(StartConsuming{"t", partition, kSegment});
      writers_.push_back(Must(stores_[0]->provisional().OpenRowWriter("t", partition, kSegment)));
    }
  }

  static constexpr const char* kSegment = "a segment whose name is as long as a host's would be";

  void Commit(const Operation& operation) {
    for (const auto& store : stores_) Must(store->Commit(operation));
  }

  // Returns the error that both gave.
  Error Add(uint32_t partition, const Record& record, std::optional<uint64_t> end = {}) {
    ProvisionalStore& batches = stores_[1]->provisional();
    const auto found = writers_[partition].Find(record.key);
    const auto expected_found = batches.FindKey("t", partition, record.key);
    EXPECT_EQ(found.status(), expected_found.status());
    if (found.ok()) {
      EXPECT_EQ(TextOf(*found), TextOf(*expected_found));
    }
    const auto row = writers_[partition].Add(record, end);
    const auto batch = batches.Commit(AddRecords{"t", partition, kSegment, {record}, {}, end});
    EXPECT_EQ(row.status(), batch.status());
    if (!row.ok() || !batch.ok()) return ErrorOf(row.status());
    const RecordOutcome& expected = batch->result().records.at(0);
    EXPECT_EQ(row->index(), batch->index());
    EXPECT_EQ(row->result().won, expected.won);
    EXPECT_EQ(row->result().doc, expected.doc);
    EXPECT_EQ(TextOf(row->result().displaced), TextOf(expected.displaced));
    return Error::kNone;
  }

  void AddAtRandom(ComparisonType type, int count) {
    Random random(1);
    for (int i = 0; i < count; ++i) {
      const std::string key(random.Below(40), static_cast<char>(random.Below(3)));
      const auto number = static_cast<int64_t>(i / 4 + random.Below(50)) - 25;
      const std::string text(random.Below(20), static_cast<char>('a' + i / 200));
      ValueView value = number;
      if (type == ComparisonType::kDouble && random.OneIn(2))
        value = static_cast<double>(number) / 2;
      if (type == ComparisonType::kString) value = text;
      const auto end = random.OneIn(2) ? std::optional<uint64_t>(3 * i + 3) : std::nullopt;
      ASSERT_EQ(Add(random.Below(2), {key, value, random.OneIn(5)}, end), Error::kNone);
      if (i % 300 == 299) Commit(TakeSnapshot{"t"});
    }
  }

  void Close() {
    EXPECT_EQ(Must(stores_[0]->GetStateHash()), Must(stores_[1]->GetStateHash()));
    for (const auto& store : stores_) Must(store->Close());
  }

  std::string Path(const std::string& name) const { return scratch_ / name; }

  // The records of a journal, and apart from them each distinct head.
  std::pair<std::vector<std::string>, std::set<std::string>> Stored(const std::string& name) const {
    std::pair<std::vector<std::string>, std::set<std::string>> stored;
    Must(replay::History(Path(name))
             .Read([&](const journal::Record& record, const schema::Checked& /*checked*/) {
               stored.first.emplace_back(record.bytes);
               if (!record.head.empty()) stored.second.emplace(record.head);
             }));
    return stored;
  }

 private:
  const replay::Scratch scratch_;
  std::vector<std::unique_ptr<Store>> stores_;
  std::vector<RowWriter> writers_;
};

std::string LogWithoutTimes(const std::string& store) {
  std::string log;
  for (std::string line : SplitLines(Succeed({"log", store, "--json"}))) {
    const size_t time = line.find("\"time\":");
    log += line.erase(time, line.find_first_of(",}", time) - time) + "\n";
  }
  return log;
}

class RowWriters : public testing::TestWithParam<ComparisonType> {};

TEST_P(RowWriters, BelowLevel4StoreTheSameBytes) {
  Twins twins(3, {.table = "t", .comparison_type = GetParam(), .drop_out_of_order = true});
  twins.AddAtRandom(GetParam(), 1000);
  twins.Close();
  EXPECT_TRUE(twins.Stored("rows") == twins.Stored("batches"));
}

TEST_P(RowWriters, AtLevel4AreCompactAndReadBackTheSame) {
  Twins twins(4, {.table = "t", .comparison_type = GetParam(), .rewindable = true});
  twins.AddAtRandom(GetParam(), 1000);
  twins.Close();
  const auto bytes = [&twins](const char* name) {
    return JoinLines(twins.Stored(name).first).size();
  };
  EXPECT_LT(3 * bytes("rows"), bytes("batches"));
  EXPECT_EQ(twins.Stored("rows").second.size(), 2U);
  EXPECT_TRUE(LogWithoutTimes(twins.Path("rows")) == LogWithoutTimes(twins.Path("batches")));
  for (const std::optional<uint64_t> at : {std::optional<uint64_t>(), {4}, {150}, {303}, {777}}) {
    const auto dump = [&](const char* name) {
      return Dump(Must(replay::Recover(journal::Disk(), twins.Path(name), {.at = at})).state);
    };
    EXPECT_TRUE(dump("rows") == dump("batches")) << at.value_or(0);
  }
}

INSTANTIATE_TEST_SUITE_P(Of, RowWriters,
                         testing::Values(ComparisonType::kLong, ComparisonType::kDouble,
                                         ComparisonType::kString));

TEST(OneRowWriter, RefusesWhatABatchRefusesInTheSameWords) {
  Twins twins(4, {.table = "t", .comparison_type = ComparisonType::kDouble});
  EXPECT_EQ(twins.Add(0, {"k", 1}, 5), Error::kNone);
  EXPECT_EQ(twins.Add(0, {"k", 1}, 5), Error::kStale);
  EXPECT_EQ(twins.Add(0, {"k", "text"}), Error::kInvalid);
  EXPECT_EQ(twins.Add(0, {"k", "\xff"}), Error::kInvalid);
  EXPECT_EQ(twins.Add(0, {"k", 1}, kMaxNumber + 1), Error::kLimit);
  EXPECT_EQ(twins.Add(0, {"k", HUGE_VAL}), Error::kInvalid);
  EXPECT_EQ(twins.Add(0, {"k", 1, false, 7}), Error::kInvalid);
  EXPECT_EQ(twins.Add(0, {std::string(kMaxTextBytes, 'k'), -0.0}), Error::kNone);
  EXPECT_EQ(twins.Add(0, {std::string(kMaxTextBytes + 1, 'k'), 1}), Error::kLimit);
  twins.Commit(StopConsuming{"t", 0, Twins::kSegment});
  EXPECT_EQ(twins.Add(0, {"k", 2}), Error::kRefused);
  twins.Commit(RemoveSegment{"t", 0, Twins::kSegment});
  EXPECT_EQ(twins.Add(0, {"k", 2}), Error::kNotFound);
  twins.Commit(DropPartition{"t", 0});
  EXPECT_EQ(twins.Add(0, {"k", 2}), Error::kNotFound);
  twins.Commit(DropTable{"t"});
  EXPECT_EQ(twins.Add(1, {"k", 2}), Error::kNotFound);
  twins.Close();
}

TEST(OneRowWriter, FollowsItsNamesThroughAnUpgradeAndANewTable) {
  Twins twins(3, {.table = "t"});
  EXPECT_EQ(twins.Add(0, {"k", 1}), Error::kNone);
  twins.Commit(Upgrade{});
  EXPECT_EQ(twins.Add(0, {"k", 2}), Error::kNone);
  twins.Commit(Atomic{{DropTable{"t"}, CreateTable{"t", ComparisonType::kString},
                       StartConsuming{"t", 0, Twins::kSegment}}});
  EXPECT_EQ(twins.Add(0, {"k", "text"}), Error::kNone);
  twins.Close();
  EXPECT_EQ(twins.Stored("rows").second.size(), 1U);
  EXPECT_EQ(DumpOf(twins.Path("rows")), DumpOf(twins.Path("batches")));
}

TEST(OneRowWriter, OutlivesItsStore) {
  const replay::Scratch scratch;
  auto store = Must(Store::Create(scratch.path()));
  Must(store->Commit(Atomic{{CreateTable{"t"}, StartConsuming{"t", 0, "s"}}}));
  EXPECT_EQ(ErrorOf(store->provisional().OpenRowWriter("t", 0, "").status()), Error::kInvalid);
  RowWriter rows = Must(store->provisional().OpenRowWriter("t", 0, "s"));
  Must(rows.Add({"k", 1}));
  store.reset();
  EXPECT_EQ(ErrorOf(rows.Add({"k", 2}).status()), Error::kRefused);
  EXPECT_EQ(ErrorOf(rows.Find("k").status()), Error::kRefused);
  EXPECT_EQ(Must(Must(Store::Open(scratch.path()))->GetIndex()), 2U);
}

}  // namespace
}  // namespace epochal::test
