#include "state/mv/dependents.h"

namespace epochal::state {
namespace {

constexpr std::string_view kFirst;  // Before every name.

// Of the pairs that start with `first`.
template <typename Map>
std::vector<Name> Seconds(const Map& map, std::string_view first) {
  std::vector<Name> seconds;
  for (auto at = map.From(std::tie(first, kFirst)); at != map.end(); ++at) {
    if (std::get<0>((*at).first) != first) break;
    seconds.push_back(std::get<1>((*at).first));
  }
  return seconds;
}

}  // namespace

void Dependents::Add(const View& view) {
  if (view.base_tables.empty()) return;
  for (const Name& table : view.base_tables) views_[std::tie(table, view.name)];
  for (const auto& [name, partition] : view.partitions) Add(view, name, partition.sources);
  Review(view);
}

void Dependents::Remove(const View& view) {
  if (view.base_tables.empty()) return;
  for (const auto& [name, partition] : view.partitions) Remove(view, name, partition.sources);
  for (const Name& table : view.base_tables) {
    views_.Erase(std::tie(table, view.name));
    exposed_.Erase(std::tie(table, view.name));
  }
}

void Dependents::Add(const View& view, const Name& partition, const std::vector<Source>& sources) {
  if (view.base_tables.empty()) return;
  if (sources.empty()) unsourced_[std::tie(view.name, partition)];
  for (const Source& source : sources) {
    ++views_[std::tie(source.table, view.name)];
    readers_[std::tie(source.table, source.partition, view.name, partition)];
  }
}

void Dependents::Remove(const View& view, const Name& partition,
                        const std::vector<Source>& sources) {
  if (sources.empty()) unsourced_.Erase(std::tie(view.name, partition));
  for (const Source& source : sources) {
    --views_[std::tie(source.table, view.name)];
    readers_.Erase(std::tie(source.table, source.partition, view.name, partition));
  }
}

void Dependents::Review(const View& view) {
  const auto first = unsourced_.From(std::tie(view.name, kFirst));
  const bool unsourced = first != unsourced_.end() && std::get<0>((*first).first) == view.name;
  for (const Name& table : view.base_tables) {
    if (Follows(view, table) && (view.sync_window || unsourced || !HasSources(table, view.name))) {
      exposed_[std::tie(table, view.name)];
    } else {
      exposed_.Erase(std::tie(table, view.name));
    }
  }
}

void Dependents::Rename(const View& view, const Name& from, const Name& to) {
  views_.Erase(std::tie(from, view.name));
  exposed_.Erase(std::tie(from, view.name));
  views_[std::tie(to, view.name)];
  Review(view);
}

std::vector<Name> Dependents::ViewsOn(std::string_view table) const {
  return Seconds(views_, table);
}

std::vector<Name> Dependents::ViewsExposedTo(std::string_view table) const {
  return Seconds(exposed_, table);
}

bool Dependents::HasSources(std::string_view table, std::string_view view) const {
  const uint64_t* sources = views_.Find(std::tie(table, view));
  return sources != nullptr && *sources > 0;
}

std::vector<std::pair<Name, Name>> Dependents::ReadersOf(
    std::string_view table, std::optional<std::string_view> base_partition) const {
  std::vector<std::pair<Name, Name>> readers;
  for (auto at = readers_.From(std::tuple(table, base_partition.value_or(kFirst), kFirst, kFirst));
       at != readers_.end(); ++at) {
    const auto& [its_table, its_base_partition, view, partition] = (*at).first;
    if (its_table != table || (base_partition && its_base_partition != *base_partition)) break;
    readers.emplace_back(view, partition);
  }
  if (!base_partition) {
    std::sort(readers.begin(), readers.end());
    readers.erase(std::unique(readers.begin(), readers.end()), readers.end());
  }
  return readers;
}

std::vector<Name> Dependents::Unsourced(std::string_view view) const {
  return Seconds(unsourced_, view);
}

}  // namespace epochal::state
