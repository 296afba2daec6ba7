#include "replay/live/catalog.h"

namespace epochal::replay {

state::State Catalog::Copy(uint64_t& rests_on) const {
  const MutexLock lock(mutex_);
  rests_on = std::max(rests_on, changed_);
  return state_;
}

void Catalog::Update(const Part& part, const state::State& changed, uint64_t index) {
  if (part.number == PartName::kViews) return;
  changed_ = index;
  if (part.number == PartName::kStore) {
    state_.level = changed.level;
    names_changed_ = index;
    return;
  }
  if (part.number == PartName::kTable) return UpdateTable(part, changed, index);

  // Otherwise the table is created or dropped, and its own part sees to that.
  const state::Cow<state::Table>* ours = state_.tables.Find(part.table);
  const state::Cow<state::Table>* theirs = changed.tables.Find(part.table);
  if (ours == nullptr || theirs == nullptr) return;
  const auto number = static_cast<uint32_t>(part.number);
  if (part.name().is_partition() && part.exists == ((*ours)->partitions.Find(number) != nullptr))
    return;

  state::Table& table = state_.tables[part.table].Mutable();
  if (!part.name().is_partition()) {
    table.attributes = (*theirs)->attributes;
  } else if (part.exists) {
    table.partitions[number];
  } else {
    table.partitions.Erase(number);
  }
  table_changed_[part.table] = index;
}

void Catalog::UpdateTable(const Part& part, const state::State& changed, uint64_t index) {
  if (part.exists != (state_.tables.Find(part.table) != nullptr)) names_changed_ = index;
  if (part.exists) {
    state_.tables[part.table] = *changed.tables.Find(part.table);
    table_changed_[part.table] = index;
  } else {
    state_.tables.Erase(part.table);
    table_changed_.erase(part.table);
  }
}

void Catalog::Replace(state::State state) {
  state_ = std::move(state);
  table_changed_.clear();
}

}  // namespace epochal::replay
