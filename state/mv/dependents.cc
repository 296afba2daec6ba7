#include "state/mv/dependents.h"

#include <algorithm>
#include <numeric>
#include <span>

#include <absl/hash/hash.h>

#include "state/mv/numbering.h"

namespace epochal::state {
namespace {

constexpr std::string_view kFirst;  // Before every name.

// The second names of the pairs in `map` whose first name is `first`.
template <typename Map>
std::vector<Name> Seconds(const Map& map, std::string_view first) {
  std::vector<Name> seconds;
  for (auto at = map.From(std::tie(first, kFirst)); at != map.end(); ++at) {
    if (std::get<0>((*at).first) != first) break;
    seconds.push_back(std::get<1>((*at).first));
  }
  return seconds;
}

// Visits each source with its view and its partition's name, in the order of those two.
template <typename Visit>
void ForEachReading(const CowMap<std::string, Cow<View>>& views, const Visit& visit) {
  for (const auto& entry : views) {
    const View& view = *entry.second;
    for (const auto& [name, partition] : view.partitions) {
      for (const Source& source : partition.sources) visit(view, name, source);
    }
  }
}

// A base partition, and how many partitions of views read it.
struct Base {
  const Source* source;
  size_t readers = 0;
};

// Lists the distinct base partitions, and where in `bases` each source from ForEachReading is.
void ListBases(const CowMap<std::string, Cow<View>>& views, std::vector<Base>& bases,
               std::vector<uint32_t>& base_of_reading) {
  Numbering known;
  ForEachReading(views, [&](const View& /*view*/, const Name& /*name*/, const Source& source) {
    const auto [number, added] =
        known.Add(absl::HashOf(source.table.text(), source.partition.text()),
                  [&](uint32_t other) { return *bases[other].source == source; });
    if (added) bases.push_back({&source});
    ++bases[number].readers;
    base_of_reading.push_back(number);
  });
}

// A merge sort that leaves alone what is in order already, as a view's sources mostly are.
template <typename Less>
void MergeRuns(std::span<uint32_t> numbers, const Less& less) {
  if (std::ranges::is_sorted(numbers, less)) return;
  const size_t half = numbers.size() / 2;
  MergeRuns(numbers.first(half), less);
  MergeRuns(numbers.subspan(half), less);
  std::ranges::inplace_merge(numbers, numbers.subspan(half).begin(), less);
}

}  // namespace

Dependents Dependents::Of(const CowMap<std::string, Cow<View>>& views) {
  Dependents all;
  all.readers_ = ReadersIn(views);
  for (const auto& entry : views) {
    const View& view = *entry.second;
    if (view.base_tables.empty()) continue;
    std::vector<uint64_t> sources(view.base_tables.size());
    for (const auto& [name, partition] : view.partitions) {
      if (partition.sources.empty()) all.unsourced_[std::tie(view.name, name)];
      for (const Source& source : partition.sources) {
        ++sources[FindName(view.base_tables, source.table) - view.base_tables.data()];
      }
    }
    for (size_t i = 0; i < sources.size(); ++i) {
      all.views_[std::tie(view.base_tables[i], view.name)] = sources[i];
    }
    all.Review(view);
  }
  return all;
}

// A counting sort. The readers of each base partition come in order already, so only the distinct
// base partitions are compared.
CowSet<Dependents::Reader> Dependents::ReadersIn(const CowMap<std::string, Cow<View>>& views) {
  std::vector<Base> bases;
  std::vector<uint32_t> base_of_reading;
  ListBases(views, bases, base_of_reading);
  std::vector<uint32_t> order(bases.size());
  std::iota(order.begin(), order.end(), 0);
  const auto by_name = [&bases](uint32_t a, uint32_t b) {
    return *bases[a].source < *bases[b].source;
  };
  MergeRuns(order, by_name);
  std::vector<size_t> next_rank(bases.size());
  size_t rank = 0;
  for (const uint32_t number : order) {
    next_rank[number] = std::exchange(rank, rank + bases[number].readers);
  }
  return CowSet<Reader>::Ranked(rank, [&](const auto& entry_at) {
    const uint32_t* number = base_of_reading.data();
    ForEachReading(views, [&](const View& view, const Name& name, const Source& source) {
      entry_at(next_rank[*number++]++).first =
          std::tie(source.table, source.partition, view.name, name);
    });
  });
}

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
