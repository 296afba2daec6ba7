// Three replicas consume one stream at different speeds, and merge partial upserts on real rows.
#include "tests/replay/table_host.h"

#include <iostream>
#include <list>

#include <gtest/gtest.h>

#include "replay/admission/incident_log.h"

namespace epochal::test {
namespace {

// Times mostly rise, with ties and latecomers.
std::vector<Row> RandomStream(Random& random) {
  std::vector<Row> stream(200);
  for (size_t i = 0; i < stream.size(); ++i) {
    stream[i] = {
        "k" + std::to_string(random.Below(16)),
        static_cast<int64_t>(i / 8) - static_cast<int64_t>(random.OneIn(6) ? random.Below(5) : 0),
        static_cast<int64_t>(1 + random.Below(1000)), random.OneIn(12)};
  }
  return stream;
}

Amounts TruthAfter(std::span<const Row> messages) {
  std::map<std::string, Row> rows;
  for (Row row : messages) {
    const auto old = rows.find(row.key);
    if (old != rows.end() && old->second.time > row.time) continue;
    if (old != rows.end() && !old->second.deleted) row.amount += old->second.amount;
    rows[row.key] = row;
  }
  Amounts amounts;
  for (const auto& [key, row] : rows) {
    if (!row.deleted) amounts[key] = row.amount;
  }
  return amounts;
}

struct Verdict {
  bool rows_wrong = false;  // At some boundary.
  bool digests_differ = false;
  uint64_t inconsistent = 0;
};

Verdict Simulate(uint64_t seed, Consistency consistency, Parallel parallel, Cluster& cluster) {
  Random random(seed);
  cluster.stream = RandomStream(random);
  cluster.segments.clear();
  const CreateTable table{.table = "t",
                          .upsert = UpsertMode::kPartial,
                          .drop_out_of_order = seed % 2 == 0,
                          .consistency = consistency,
                          .replication = 3,
                          .parallel = parallel};
  std::list<TableHost> replicas;
  for (int i = 0; i < 3; ++i) replicas.emplace_back(cluster, table, random.Word());
  // Their speeds change now and then, so that they overtake each other.
  while (!std::all_of(replicas.begin(), replicas.end(), std::mem_fn(&TableHost::done))) {
    TableHost& replica = *std::next(replicas.begin(), static_cast<int>(random.Below(3)));
    for (uint64_t steps = random.OneIn(8) ? 15 : 1; steps > 0; --steps) replica.Step();
  }

  Verdict verdict;
  std::map<size_t, uint64_t> digests;
  for (TableHost& replica : replicas) {
    auto boundaries = replica.boundaries();
    boundaries.try_emplace(cluster.segments.size(), replica.Now());
    for (const auto& [segment, boundary] : boundaries) {
      ++cluster.events["boundaries"];
      verdict.rows_wrong |=
          boundary.amounts != TruthAfter(std::span(cluster.stream).first(cluster.StartOf(segment)));
      verdict.digests_differ |=
          digests.emplace(segment, boundary.digest).first->second != boundary.digest;
    }
    verdict.inconsistent += replica.inconsistent();
  }
  return verdict;
}

void ExpectAgreement(Parallel parallel) {
  Cluster cluster;
  for (const uint64_t seed : Seeds(kSanitized ? 6 : 100)) {
    SCOPED_TRACE(fmt::format("EPOCHAL_SEED={}", seed));
    const Verdict verdict = Simulate(seed, Consistency::kProtected, parallel, cluster);
    ASSERT_FALSE(verdict.rows_wrong);
    ASSERT_FALSE(verdict.digests_differ);
    ASSERT_EQ(verdict.inconsistent, 0U);
  }
  for (const auto& [event, count] : cluster.events) std::cout << event << ": " << count << "\n";
  for (const char* event : {"forced", "ahead", "behind", "in step", "reverted", "reload", "restart",
                            "restart in a load"}) {
    EXPECT_GT(cluster.events[event], 0U) << event;
  }
  EXPECT_EQ(cluster.events["parallel"] > 0, parallel != Parallel::kDisallowAlways);
}

TEST(TableHosts, AgreeWhenProtectedWithoutParallelConsumption) {
  ExpectAgreement(Parallel::kDisallowAlways);
}

TEST(TableHosts, AgreeWhenProtectedAndParallelOnlyDuringBuilds) {
  ExpectAgreement(Parallel::kAllowDuringBuildOnly);
}

void ExpectDivergenceThatShows(Consistency consistency, Parallel parallel, bool laggards_download) {
  Cluster cluster;
  cluster.laggards_download = laggards_download;
  const std::vector<uint64_t> seeds = Seeds(kSanitized ? 6 : 40);
  int diverged = 0;
  int by_digest = 0;
  for (const uint64_t seed : seeds) {
    const Verdict verdict = Simulate(seed, consistency, parallel, cluster);
    if (!verdict.rows_wrong) continue;
    ++diverged;
    by_digest += verdict.digests_differ ? 1 : 0;
    EXPECT_TRUE(verdict.inconsistent > 0 || verdict.digests_differ) << "EPOCHAL_SEED=" << seed;
  }
  std::cout << fmt::format("{} of {} runs diverged; the digests showed {}\n", diverged,
                           seeds.size(), by_digest);
  EXPECT_GT(diverged, 0);
}

TEST(TableHosts, DivergeVisiblyWhenUnsafe) {
  ExpectDivergenceThatShows(Consistency::kUnsafe, Parallel::kDisallowAlways,
                            /*laggards_download=*/true);
}

TEST(TableHosts, DivergeVisiblyWhenAlwaysParallel) {
  ExpectDivergenceThatShows(Consistency::kProtected, Parallel::kAllowAlways,
                            /*laggards_download=*/false);
}

TEST(TableHosts, DivergeVisiblyWhenParallelDuringDownloads) {
  ExpectDivergenceThatShows(Consistency::kProtected, Parallel::kAllowDuringDownloadOnly,
                            /*laggards_download=*/false);
}

// The limit that docs/guide/upserts.md states: no record meets the rows that this replica never
// consumed.
TEST(TableHosts, OneThatIsBehindCanMergeWithAStaleRowUnseen) {
  SimulatedDisk disk;
  const auto engine = Must(disk.OpenStore(/*create=*/true));
  const auto incidents = std::make_shared<replay::IncidentLog>(engine->logger());
  engine->Observe(incidents);
  const std::vector<Operation> operations = {
      Upgrade{3},
      CreateTable{.table = "t", .upsert = UpsertMode::kPartial, .parallel = Parallel::kAllowAlways},
      AddSegment{"t", 0, "s0", {{"k", 1}}},
      StartConsuming{"t", 0, "s1"},
      StopConsuming{"t", 0, "s1", Next::kDownload},
      StartConsuming{"t", 0, "s2"}};
  Must(engine->pipeline().CommitAll(operations, {}).back());
  const RecordsAdded added = Must(engine->CommitTyped(AddRecords{"t", 0, "s2", {{"k", 3}}}));
  Must(engine->CommitTyped(ReplaceSegment{"t", 0, "s1", {{"k", 2}}}));
  EXPECT_EQ(added.records[0].displaced.value().segment, "s0");
  EXPECT_EQ(incidents->counters().inconsistent, 0U);
}

}  // namespace
}  // namespace epochal::test
