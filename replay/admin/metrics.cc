#include "replay/admin/metrics.h"

namespace epochal::replay {
namespace {

void AddMemory(const state::Partition& partition, Metrics& metrics) {
  for (const state::KeyMap* map : {&partition.keys, &partition.previous}) {
    for (size_t number = 0; number < map->page_count(); ++number) {
      const state::Page& page = map->page(number);
      if (page.mapped()) metrics.mapped_bytes += page.bytes().size();
    }
  }
  partition.segments.ForEach([&metrics](state::SegmentId /*id*/, const state::Segment& segment) {
    metrics.doc_bytes += segment.doc_bytes();
  });
}

void AddMemory(Engine& engine, Metrics& metrics) {
  if (!engine.stop().running()) return;
  engine.state().ForEachPartition(
      [&metrics](Part& part) { AddMemory(*PartitionIn(part), metrics); });
  const MemoryAccount& account = engine.upkeep().account();
  metrics.key_bytes = account.page_bytes();
  if (!engine.upkeep().applies()) return;
  metrics.budget_bytes = account.budget()->limit();
  metrics.budget_used_bytes = account.budget()->used();
  metrics.merge_due_bytes = engine.upkeep().DueMergeBytes();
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
  AddMemory(engine, metrics);
  const auto files = FilesIn(engine.disk(), engine.directory());
  RETURN_IF_ERROR(AsIo(files.status()));
  for (const StoredFile& file : *files) {
    if (file.kind == "journal") metrics.journal_bytes += file.bytes;
    if (file.kind == "image") metrics.image_bytes += file.bytes;
    if (file.kind == "run") metrics.run_bytes += file.bytes;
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
