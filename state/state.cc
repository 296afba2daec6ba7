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
