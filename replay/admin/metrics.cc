#include "replay/admin/metrics.h"

#include "replay/slab_memory.h"

namespace epochal::replay {
namespace {

void AddMemory(const state::Partition& partition, Metrics& metrics) {
  for (const state::KeyMap* map : {&partition.keys, &partition.previous}) {
    for (size_t number = 0; number < map->page_count(); ++number) {
      const state::Page& page = map->page(number);
      if (page.mapped()) {
        metrics.mapped_bytes += page.bytes().size();
      } else if (!page.InPageMemory()) {
        metrics.key_bytes += page.shape().capacity;
      }
    }
  }
  partition.segments.ForEach([&metrics](state::SegmentId /*id*/, const state::Segment& segment) {
    metrics.doc_bytes += segment.valid.bytes() + segment.tombstones.bytes();
  });
}

void AddMemory(LiveState& state, Metrics& metrics) {
  std::shared_ptr<SlabMemory> slabs;
  state.ForEachPartition([&](Part& part) {
    AddMemory(*PartitionIn(part), metrics);
    slabs = SlabMemory::Of(part.state);
  });
  if (slabs != nullptr) metrics.key_bytes += slabs->pages_in_use() * state::kPageBytes;
}

}  // namespace

absl::StatusOr<Metrics> MetricsOf(Engine& engine) {
  Metrics metrics;
  engine.checkpointer().AddTo(metrics);
  metrics.durable_index = engine.IndexNow(Seen::kDurable);
  metrics.applied_index = engine.IndexNow(Seen::kProvisional);
  metrics.level = engine.sequencer().level();
  metrics.commits = engine.pipeline().latency();
  if (const journal::Appender* journal = engine.sequencer().journal()) {
    metrics.syncs = journal->frame_latency();
    metrics.queued_bytes = journal->backlog();
  }
  AddMemory(engine.state(), metrics);
  const auto files = FilesIn(engine.disk(), engine.directory());
  RETURN_IF_ERROR(AsIo(files.status()));
  for (const StoredFile& file : *files) {
    if (file.kind == "journal") metrics.journal_bytes += file.bytes;
    if (file.kind == "image") metrics.image_bytes += file.bytes;
  }
  return metrics;
}

absl::StatusOr<Overview> OverviewOf(Engine& engine) {
  // The state comes last, so that its index is not below the others'.
  ASSIGN_OR_RETURN(const Survey survey, engine.SurveyFiles());
  ASSIGN_OR_RETURN(const Metrics metrics, MetricsOf(engine));
  ASSIGN_OR_RETURN(state::State state, engine.CopyState());
  ASSIGN_OR_RETURN(Overview overview, OverviewOf(std::move(state), survey, metrics.image_index));
  overview.live = {engine.Health(), metrics};
  return overview;
}

}  // namespace epochal::replay
