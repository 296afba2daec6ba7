// Who reads each base table, so that a change to one visits only the views and partitions that it
// hits. It follows from the views, and is neither stored nor hashed.
#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>
#include <vector>

#include "state/mv/view.h"

namespace epochal::state {

class Dependents {
 public:
  // Of all these views. Unlike adding them one by one, it takes time linear in their sources.
  static Dependents Of(const CowMap<std::string, Cow<View>>& views);

  // A view with all its partitions. It must be removed as it was added.
  void Add(const View& view);
  void Remove(const View& view);

  // One partition of a view that has been added. Call Review after the last.
  void Add(const View& view, const Name& partition, const std::vector<Source>& sources);
  void Remove(const View& view, const Name& partition, const std::vector<Source>& sources);

  // Catches up with a change to the view's partitions, exclusions or window.
  void Review(const View& view);

  // Follows the renaming of a base table, once the view and its partitions have the new name.
  void Rename(const View& view, const Name& from, const Name& to);

  // Lists are sorted.

  std::vector<Name> ViewsOn(std::string_view table) const;

  // The views that a change to any partition of the table hits, be it among their sources or not.
  std::vector<Name> ViewsExposedTo(std::string_view table) const;

  // Whether some partition of the view has the table in its sources.
  bool HasSources(std::string_view table, std::string_view view) const;

  // The views and their partitions that read that base partition, or else any of the table.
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
