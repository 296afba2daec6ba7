#include "tests/replay/table_host.h"

#include <algorithm>
#include <numeric>

#include "replay/admission/admission.h"

namespace epochal::test {
namespace {

constexpr uint64_t kSegmentMessages = 24;

std::string NameOf(size_t segment) { return std::to_string(segment); }

}  // namespace

TableHost::TableHost(Cluster& cluster, const CreateTable& table, uint64_t seed)
    : cluster_(cluster), random_(seed), engine_(Must(disk_.OpenStore(/*create=*/true))) {
  Must(engine_->CommitTyped(Upgrade{3}));
  Must(engine_->CommitTyped(table));
  Start();
}

void TableHost::Step() {
  if (random_.OneIn(60)) return Restart();
  // Between the parts of a load, a key can point at an older row of the same time.
  if (load_) return LoadPart();
  if (committing_ && (committing_lost_ || random_.OneIn(4)))
    return BeginLoad(current_ - 1, /*reload=*/false);
  if (!consuming_) return Start();
  const size_t sealed = current_ - (committing_ ? 1 : 0);
  if (sealed > 0 && random_.OneIn(25)) return BeginLoad(random_.Below(sealed), /*reload=*/true);
  random_.OneIn(3) ? MaybeStop() : Consume();
}

state::Partition TableHost::PartitionNow() {
  return **Must(state::FindTable(StateOf(*engine_), "t"))->partitions.Find(0U);
}

uint64_t TableHost::inconsistent() { return PartitionNow().inconsistent; }

const Row& TableHost::RowAt(const std::string& segment, uint32_t doc) const {
  const auto own = unsealed_.find(segment);
  return (own != unsealed_.end() ? own->second : cluster_.segments.at(std::stoul(segment)).rows)
      .at(doc);
}

TableHost::Boundary TableHost::Now() {
  Boundary now{Must(engine_->CommitTyped(TakeSnapshot{"t"})).snapshot->digest.total(), {}};
  replay::Admission admission(engine_);
  const Query query = Must(admission.AdmitQuery({"t"}, kNoDeadline));
  for (const QuerySegment& segment : query.Segments("t")) {
    for (const uint32_t doc : segment.QueryableDocs()) {
      const Row& row = RowAt(segment.name(), doc);
      Require(now.amounts.emplace(row.key, row.amount).second, "a key is queryable twice");
    }
  }
  return now;
}

void TableHost::Start() {
  offset_ = cluster_.StartOf(current_);
  const auto started =
      engine_->CommitTyped(StartConsuming{"t", 0, NameOf(current_), current_, offset_});
  if (committing_ && ErrorOf(started.status()) == Error::kRefused) return;
  Must(started);
  consuming_ = true;
  if (committing_) ++cluster_.events["parallel"];
  if (committing_ != Next::kDownload) boundaries_[current_] = Now();
}

void TableHost::Consume() {
  const uint64_t limit =
      std::min(cluster_.StartOf(current_) + kSegmentMessages, cluster_.stream.size());
  const uint64_t end = std::min(offset_ + 1 + random_.Below(5), limit);
  if (end <= offset_) return MaybeStop();
  const std::span<const Row> messages = std::span(cluster_.stream).subspan(offset_, end - offset_);
  AddRecords batch{"t", 0, NameOf(current_), {}, offset_, end};
  for (const Row& message : messages)
    batch.records.Add({message.key, message.time, message.deleted});
  const RecordsAdded added = Must(engine_->CommitTyped(batch));
  for (size_t i = 0; i < messages.size(); ++i) {
    const RecordOutcome& outcome = added.records[i];
    if (!outcome.doc) continue;
    Row row = messages[i];
    if (outcome.displaced && !outcome.displaced->deleted) {
      row.amount += RowAt(outcome.displaced->segment, outcome.displaced->doc).amount;
    }
    std::vector<Row>& rows = unsealed_[batch.segment];
    Require(outcome.doc == rows.size(), "a doc was skipped");
    rows.push_back(row);
  }
  offset_ = end;
}

void TableHost::MaybeStop() {
  if (committing_) return;
  const uint64_t start = cluster_.StartOf(current_);
  if (current_ == cluster_.segments.size()) {
    const bool full = offset_ == start + kSegmentMessages || offset_ == cluster_.stream.size();
    if (offset_ == start || (!full && !random_.OneIn(4))) return;
    if (!full) ++cluster_.events["forced"];
    cluster_.segments.push_back({offset_, unsealed_[NameOf(current_)]});
    return Stop(Next::kBuild, /*forced=*/!full);
  }
  const uint64_t end = cluster_.segments[current_].end;
  if (offset_ < end && !(cluster_.laggards_download && random_.OneIn(3))) return;
  ++cluster_.events[offset_ == end ? "in step" : offset_ < end ? "behind" : "ahead"];
  Stop(offset_ == end ? Next::kBuild : Next::kDownload, /*forced=*/offset_ > end);
}

void TableHost::Stop(Next next, bool forced) {
  Must(engine_->CommitTyped(StopConsuming{"t", 0, NameOf(current_++), next, forced}));
  committing_ = next;
  consuming_ = false;
}

// A replica that builds has the same rows as the committed copy, unless it has diverged already.
void TableHost::BeginLoad(size_t segment, bool reload) {
  load_ = {segment, std::vector<uint32_t>(cluster_.segments[segment].rows.size())};
  std::iota(load_->docs.begin(), load_->docs.end(), 0);
  if (reload) {
    ++cluster_.events["reload"];
    const state::Partition partition = PartitionNow();
    const state::SegmentId id = Must(state::FindSegment(partition, NameOf(segment)));
    load_->docs = state::DocsToReload(id, partition.segments[id], partition.previous).List();
  }
  LoadPart();
}

void TableHost::LoadPart() {
  Load& load = load_.value();
  const size_t size = random_.OneIn(2) ? load.docs.size() : random_.Below(load.docs.size() + 1);
  Records records;
  for (const uint32_t doc : std::span(load.docs).first(size)) {
    const Row& row = cluster_.segments[load.segment].rows[doc];
    records.Add({row.key, row.time, row.deleted, doc});
  }
  load.docs.erase(load.docs.begin(), load.docs.begin() + static_cast<int>(size));
  const std::string name = NameOf(load.segment);
  const bool more = !load.docs.empty();
  cluster_.events["reverted"] +=
      Must(std::exchange(load.begun, true)
               ? engine_->CommitTyped(ContinueSegment{"t", 0, name, records, more})
               : engine_->CommitTyped(ReplaceSegment{"t", 0, name, records, more}))
          .reverted;
  if (more) return;
  if (committing_ && load.segment == current_ - 1) {
    committing_.reset();
    committing_lost_ = false;
    unsealed_.erase(name);
  }
  load_.reset();
}

void TableHost::Restart() {
  ++cluster_.events[load_ ? "restart in a load" : "restart"];
  if (random_.OneIn(2)) Must(engine_->Checkpoint());
  const DiskState left = disk_.state().AfterPowerCut(Loss::kAll, random_);
  engine_.reset();
  disk_.state() = left;
  engine_ = Must(disk_.OpenStore(/*create=*/false));
  unsealed_.clear();
  Must(engine_->CommitTyped(Rewind{"t"}));
  offset_ = cluster_.StartOf(current_);
  committing_lost_ = committing_.has_value();
}

}  // namespace epochal::test
