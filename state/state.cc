#include "state/state.h"

#include "base/errors.h"
#include "base/text.h"
#include "schema/suggest.h"

namespace epochal::state {

absl::StatusOr<const View*> FindView(const State& state, std::string_view name) {
  const Cow<View>* view = state.views.Find(name);
  if (view == nullptr) return NoSuch("view", name, state.views);
  return &**view;
}

absl::StatusOr<const Table*> FindTable(const State& state, std::string_view name) {
  const Cow<Table>* table = state.tables.Find(name);
  if (table == nullptr) return NoSuch("table", name, state.tables);
  return &**table;
}

absl::StatusOr<const Partition*> FindPartition(const Table& table, uint32_t number) {
  const Cow<Partition>* partition = table.partitions.Find(number);
  if (partition == nullptr) return Fail(Error::kNotFound, "the table has no partition {}", number);
  return &**partition;
}

absl::StatusOr<SegmentId> FindSegment(const Partition& partition, std::string_view name) {
  const SegmentId* id = partition.segments.by_name().Find(name);
  if (id == nullptr) return NoSuch("segment", name, partition.segments.by_name());
  return *id;
}

const View* FindFollowedView(const State& state, const View& view, std::string_view table) {
  if (state.level < 4 || view.name == table || !Follows(view, table)) return nullptr;
  const Cow<View>* base = state.views.Find(table);
  return base == nullptr ? nullptr : &**base;
}

State WithoutTables(const State& state) {
  return {.index = state.index,
          .level = state.level,
          .key_seed = state.key_seed,
          .page_memory = nullptr,
          .views = state.views,
          .dependents = state.dependents,
          .tables = {}};
}

std::optional<std::string> UpgradeAdvice(int level) {
  if (level >= 4) return std::nullopt;
  return fmt::format(
      "the store is at level {}, where a view on a view can stay clean with wrong rows and an "
      "upsert table can lose or duplicate a key; run `epochal upgrade`",
      level);
}

absl::Status CheckHealthy(std::string_view name, const Table& table) {
  if (table.health == Health::kHealthy) return absl::OkStatus();
  return Fail(Error::kTableFailed, "table {} failed to offload segment {}; {}", Quote(name),
              Quote(table.failed_segment),
              table.health == Health::kFailed ? "rebuild or drop it" : "confirm its rebuild first");
}

absl::Status NoDigest(std::string_view table) {
  return Fail(Error::kRefused, "table {} keeps no digest: snapshotMetadata is off", Quote(table));
}

absl::Status NoSuch(std::string_view kind, std::string_view name,
                    const std::vector<std::string_view>& candidates) {
  return Fail(Error::kNotFound, "no {} {}{}", kind, Quote(name), Suggest(name, candidates));
}

}  // namespace epochal::state
