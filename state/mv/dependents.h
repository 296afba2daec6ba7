// An index from each base table to its readers, so that a change visits only the views and
// partitions that it affects. It is derived from the views, and is neither stored nor hashed.
#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>
#include <vector>

#include "state/mv/view.h"

namespace epochal::state {

class Dependents {
 public:
  // Indexes all of `views`. Unlike adding them one by one, it takes time linear in their sources.
  static Dependents Of(const CowMap<std::string, Cow<View>>& views);

  // Add or remove a view with all its partitions. Remove must see the view as it is indexed.
  void Add(const View& view);
  void Remove(const View& view);

  // Add or remove one partition of an indexed view. Call Review after the last such change.
  void Add(const View& view, const Name& partition, const std::vector<Source>& sources);
  void Remove(const View& view, const Name& partition, const std::vector<Source>& sources);

  // Catches up with a change to the view's partitions, exclusions or window.
  void Review(const View& view);

  // Follows the renaming of a base table, once the view and its partitions have the new name.
  void Rename(const View& view, const Name& from, const Name& to);

  // The views that have `table` as a base table. This list and those below are sorted.

  std::vector<Name> ViewsOn(std::string_view table) const;

  // The views that a change to any partition of the table affects, even one not in their sources.
  std::vector<Name> ViewsExposedTo(std::string_view table) const;

  // Whether some partition of the view has the table in its sources.
  bool HasSources(std::string_view table, std::string_view view) const;

  // The (view, partition) pairs that read `base_partition`, or without it any part of the table.
  std::vector<std::pair<Name, Name>> ReadersOf(
      std::string_view table, std::optional<std::string_view> base_partition) const;

  // The view's partitions whose sources are unknown.
  std::vector<Name> Unsourced(std::string_view view) const;

  bool operator==(const Dependents&) const = default;

 private:
  using Pair = std::tuple<Name, Name>;
  using Reader = std::tuple<Name, Name, Name, Name>;  // Table, its partition, view, partition.

  static CowSet<Reader> ReadersIn(const CowMap<std::string, Cow<View>>& views);

  CowMap<Pair, uint64_t> views_;  // Table and view, and how many of its sources are in the table.
  CowSet<Pair> exposed_;          // Table and view.
  CowSet<Pair> unsourced_;        // View and partition, unless the view has no base tables.
  CowSet<Reader> readers_;
};

}  // namespace epochal::state
