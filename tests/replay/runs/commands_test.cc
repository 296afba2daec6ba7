// The tool on a store whose keys do not fit its budget.
#include "epochal/diff.h"
#include "replay/admin/compare_keys.h"
#include "tests/replay/runs/stores.h"
#include "tests/support/command_line.h"
#include "tests/support/json.h"

namespace epochal::test {
namespace {

using testing::HasSubstr;

class RunCommands : public testing::Test {
 protected:
  // The same operations go into a store that has runs, and into one that has none.
  void SetUp() override {
    for (const std::string& path : {in_runs_, plain_}) {
      const auto store = Must(
          Store::Open(path, path == plain_ ? Options{.create_if_missing = true} : kLeastMemory));
      LoadWide(*store, "t", 10);
      Must(store->Commit(StartConsuming{"t", 0, "c"}));
      Must(store->Commit(AddRecords{"t", 0, "c", WideRecords(500, 1000, 2)}));
      Must(store->Commit(RemoveSegment{"t", 0, "4"}));
    }
    ASSERT_FALSE(FilesOf(in_runs_, ".run").empty());
    ASSERT_TRUE(FilesOf(plain_, ".run").empty());
  }

  const replay::Scratch scratch_;
  const std::string in_runs_ = scratch_ / "in runs";
  const std::string plain_ = scratch_ / "plain";
};

TEST_F(RunCommands, ShowWhatTheyShowOfAStoreInMemory) {
  const std::vector<std::vector<std::string>> commands = {
      {"dump", "--keys", "--json"},
      {"dump", "--at", "9"},
      {"get", "--table", "t", "--key", WideKey(700), "--key", WideKey(40'000)},
      {"explain", "--table", "t", "--key", WideKey(700), "--json"}};
  for (std::vector<std::string> command : commands) {
    command.insert(command.begin() + 1, in_runs_);
    const Ran ours = Epochal(command);
    command[1] = plain_;
    const Ran theirs = Epochal(command);
    EXPECT_EQ(ours.exit, theirs.exit) << ours.err;
    EXPECT_GT(ours.out.size(), 100U) << ours.err;
    if (command[0] != "explain") {
      EXPECT_TRUE(ours.out == theirs.out) << command[0];  // That shows times.
    }
  }
  Succeed({"diff", in_runs_, plain_, "--placement"});
  EXPECT_THAT(Succeed({"info", in_runs_}), HasSubstr(".run"));
  EXPECT_EQ(Json::parse(Succeed({"settings", in_runs_, "--json"}))["memoryBytes"], kMinMemoryBytes);
  EXPECT_THAT(Succeed({"settings", in_runs_, "--memory", "auto"}),
              testing::ContainsRegex("memory +auto +.default"));
  EXPECT_THAT(Refusal({"settings", in_runs_, "--memory", "1MB"}), HasSubstr("at least 16MiB"));
}

TEST_F(RunCommands, CopyItWhole) {
  const std::string dump = DumpOf(plain_);
  Succeed({"export", in_runs_, "-o", scratch_ / "bundle"});
  Succeed({"restore", scratch_ / "bundle", scratch_ / "restored"});
  Succeed({"repair", in_runs_, "--to", scratch_ / "repaired"});
  Succeed({"init", scratch_ / "copied", "--from", in_runs_});
  Succeed({"golden", "record", in_runs_, scratch_ / "golden"});
  Succeed({"golden", "check", scratch_ / "golden"});
  std::filesystem::remove_all(in_runs_);
  for (const char* name : {"bundle", "restored", "repaired", "copied"}) {
    Succeed({"verify", scratch_ / name});
    EXPECT_TRUE(DumpOf(scratch_ / name) == dump) << name;
  }
}

TEST_F(RunCommands, ADiffFindsTheSameKeysInAnyMemory) {
  Must(Must(Store::Open(plain_))->Commit(AddRecords{"t", 0, "c", WideRecords(99'990, 30, 3)}));
  const Both<Snapshot> snapshots = {Must(Snapshot::Open(in_runs_)), Must(Snapshot::Open(plain_))};
  Both<const replay::Loaded*> sides;
  Both<const state::Partition*> partitions;
  for (const size_t side : {0, 1}) {
    sides[side] = &replay::Internals::LoadedOf(snapshots[side]);
    partitions[side] = &**(*sides[side]->state.tables.Find("t"))->partitions.Find(0U);
  }
  for (const uint64_t memory_bytes : {uint64_t{1} << 20, UINT64_MAX}) {
    PartitionDifference difference;
    Must(replay::CompareKeys(sides, partitions, ~Buckets(), {.key_limit = 21}, memory_bytes,
                             difference));
    EXPECT_EQ(difference.key_count, 30U);
    ASSERT_EQ(difference.keys.size(), 21U);
    EXPECT_EQ(difference.keys.front().key, WideKey(100'000));
    EXPECT_EQ(difference.keys.back().key, WideKey(99'990));
  }
}

}  // namespace
}  // namespace epochal::test
