#include "replay/refresh/gates.h"

#include <algorithm>

#include "base/text.h"
#include "replay/engine/engine.h"

namespace epochal::replay {
namespace {

void Unite(Names& names, const Names& more) {
  names.insert(names.end(), more.begin(), more.end());
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
}

struct Touched {
  Names tables;
  bool are_views = false;  // Then no batch may write under a name that has moved or gone.
};

Touched TouchedBy(const BaseChange& change) { return {{change.table}}; }
Touched TouchedBy(const RenameBaseTable& change) { return {{change.from, change.to}}; }
Touched TouchedBy(const DropTable& change) { return {{change.table}}; }
Touched TouchedBy(const SyncPartitions& change) { return {{change.mv}, true}; }
Touched TouchedBy(const DropMv& change) { return {{change.mv}, true}; }
Touched TouchedBy(const RenameMv& change) { return {{change.mv, change.to}, true}; }
Touched TouchedBy(const SwapMvs& change) { return {{change.mv, change.with}, true}; }

absl::StatusOr<std::vector<Result>> CommitTogether(Engine& engine, Atomic all) {
  ASSIGN_OR_RETURN(const int level, engine.Level());
  const size_t count = all.operations.size();
  if (level < 4 || count < 2 || count > kMaxAtomicOperations) {
    return engine.pipeline().CommitAllOrNone(all.operations);
  }
  ASSIGN_OR_RETURN(AllCommitted committed, engine.CommitTyped(all));
  return std::move(committed.results);
}

}  // namespace

absl::Status StillHeld(std::string_view holder, const Names& tables) {
  return Fail(Error::kTimeout, "{} still holds table {}{}", holder, Quote(tables[0]),
              tables.size() == 1 ? "" : " or another");
}

absl::StatusOr<BaseChangeGuard> RefreshGates::Change(Engine& engine,
                                                     std::span<const TableChange> changes,
                                                     Deadline deadline) {
  Names tables;
  Names views;
  Atomic all;
  for (const TableChange& change : changes) {
    std::visit([&all](const auto& op) { all.operations.emplace_back(op); }, change);
    const Touched touched = std::visit([](const auto& op) { return TouchedBy(op); }, change);
    tables.insert(tables.end(), touched.tables.begin(), touched.tables.end());
    if (touched.are_views) views.insert(views.end(), touched.tables.begin(), touched.tables.end());
  }
  Unite(tables, {});
  auto holds = std::make_shared<std::pair<NameLocks::Hold, NameLocks::Hold>>();
  holds->first = views_.Exclude(views, deadline);
  if (holds->first != nullptr) holds->second = tables_.Exclude(tables, deadline);
  if (holds->second == nullptr) return StillHeld("a refresh or another change", tables);

  // Counted before the commit, so that no failure can skip it. An extra sync does no harm.
  CountChange(tables);
  ASSIGN_OR_RETURN(const std::vector<Result> results, CommitTogether(engine, std::move(all)));
  BaseChanged sum;
  for (const Result& result : results) {
    sum.index = IndexOf(result);
    if (const auto* changed = std::get_if<BaseChanged>(&result)) {
      for (const auto& [view, partitions] : changed->raised) Unite(sum.raised[view], partitions);
      Unite(sum.invalidated, changed->invalidated);
    }
  }
  return BaseChangeGuard(std::move(sum), std::move(holds));
}

void RefreshGates::CountChange(const Names& tables) {
  const MutexLock lock(mutex_);
  ++changes_;
  for (const std::string& table : tables) last_change_[table] = changes_;
}

uint64_t RefreshGates::LastChange(const Names& tables) {
  const MutexLock lock(mutex_);
  uint64_t last = 0;
  for (const std::string& table : tables) {
    const auto at = last_change_.find(table);
    if (at != last_change_.end()) last = std::max(last, at->second);
  }
  return last;
}

void RefreshGates::SetNewest(const std::string& mv, uint64_t index) {
  const MutexLock lock(mutex_);
  newest_[mv] = index;
}

bool RefreshGates::IsNewest(const std::string& mv, uint64_t index) {
  const MutexLock lock(mutex_);
  return newest_[mv] == index;
}

}  // namespace epochal::replay
