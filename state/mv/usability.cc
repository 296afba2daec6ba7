#include "state/mv/usability.h"

#include <algorithm>
#include <utility>

#include <absl/hash/hash.h>
#include <fmt/format.h>

#include "base/text.h"

namespace epochal {
namespace {

using Obstacle = Usability::Obstacle;

constexpr size_t kLinksInText = 6;

// `usability` has the first links of a chain of `links`, and its last.
std::string Sentence(const Usability& usability, size_t links) {
  if (usability.usable() || usability.chain.empty()) return "usable";
  std::string text;
  const size_t leading = std::min(links, kLinksInText) - 1;
  for (size_t i = 0; i < leading; ++i) {
    text += usability.chain[i].ToString() + (i == 0 ? " reads " : ", which reads ");
  }
  if (links > kLinksInText) text += fmt::format("(through {} more) ", links - kLinksInText);
  const Usability::Link& last = usability.chain.back();
  text += last.ToString() + (links == 1 ? " " : ", which ");
  if (usability.obstacle == Obstacle::kInvalidView) {
    text += last.partition.empty() ? "is invalid" : "is in an invalid view";
  } else {
    text += usability.obstacle == Obstacle::kDirty ? "is dirty" : "does not exist";
  }
  return usability.reason.empty() ? text : text + ": " + Quote(usability.reason);
}

// What is wrong with a partition itself. With an empty name, it asks about the view alone.
Obstacle OwnFault(const state::View& view, std::string_view name) {
  if (view.detail) return Obstacle::kInvalidView;
  if (name.empty()) return Obstacle::kNone;
  const state::PartitionState* partition = view.partitions.Find(name);
  if (partition == nullptr) return Obstacle::kMissing;
  return partition->epochs.dirty() ? Obstacle::kDirty : Obstacle::kNone;
}

}  // namespace

std::string Usability::Link::ToString() const {
  return partition.empty() ? "view " + Quote(view) : Quote(partition) + " of " + Quote(view);
}

std::string Usability::ToString() const { return Sentence(*this, chain.size()); }

namespace state {

bool UsabilityGraph::IsUsable(const View& view, std::string_view name,
                              const PartitionState& partition) {
  if (view.detail || partition.epochs.dirty()) return false;
  if (BaseViewsOf(view).empty()) return true;  // Most views, which then take no memory here.
  const Id id = Resolve({Kind::kPartition, &view, name});
  return nodes_[id].fault == kNoNode;
}

Usability UsabilityGraph::Explain(const View& view, std::string_view name) {
  return ChainFrom(Resolve({Kind::kPartition, &view, name}), SIZE_MAX);
}

std::string UsabilityGraph::ExplainBriefly(const View& view, std::string_view name) {
  const Id id = Resolve({Kind::kPartition, &view, name});
  return Sentence(ChainFrom(id, kLinksInText), nodes_[id].links);
}

// Explores all that the condition needs and is not known yet, and then carries the faults back up.
// What no fault reaches holds, which is the rule for cycles.
UsabilityGraph::Id UsabilityGraph::Resolve(const Condition& condition) {
  const Id first_new = nodes_.size();
  const Id asked = NodeFor(condition);
  std::vector<std::pair<Id, Id>> needed_by;
  std::vector<Id> failed;
  for (Id id = first_new; id < nodes_.size(); ++id) {
    if (nodes_[id].fault == kNoNode) {
      ForEachNeed(Condition(nodes_[id].condition), [&](const Condition& need) {
        if (nodes_[id].fault != kNoNode) return;
        const Id needed = NodeFor(need);
        if (nodes_[needed].fault != kNoNode) return Blame(id, needed);
        if (needed >= first_new) needed_by.emplace_back(needed, id);
      });
    }
    if (nodes_[id].fault != kNoNode) failed.push_back(id);
  }

  std::sort(needed_by.begin(), needed_by.end());
  for (size_t done = 0; done < failed.size(); ++done) {
    const Id needed = failed[done];
    auto edge = std::lower_bound(needed_by.begin(), needed_by.end(), std::pair(needed, Id{0}));
    for (; edge != needed_by.end() && edge->first == needed; ++edge) {
      if (nodes_[edge->second].fault != kNoNode) continue;
      Blame(edge->second, needed);
      failed.push_back(edge->second);
    }
  }
  return asked;
}

UsabilityGraph::Id UsabilityGraph::NodeFor(const Condition& condition) {
  const auto [id, added] = ids_.Add(absl::HashOf(condition),
                                    [&](Id other) { return nodes_[other].condition == condition; });
  if (!added) return id;
  Node& node = nodes_.emplace_back(Node{condition});
  const auto& [kind, view, name] = condition;
  if (kind <= Kind::kValid && OwnFault(*view, name) != Obstacle::kNone) {
    node.fault = id;
    node.links = 1;
  }
  return id;
}

// Only partitions and invalid views are links of a chain, so `next` passes over the other nodes.
void UsabilityGraph::Blame(Id node, Id needed) {
  const auto is_link = [this](Id id) {
    return std::get<Kind>(nodes_[id].condition) <= Kind::kValid;
  };
  nodes_[node].fault = nodes_[needed].fault;
  nodes_[node].next = is_link(needed) ? needed : nodes_[needed].next;
  nodes_[node].links = nodes_[needed].links + (is_link(node) ? 1 : 0);
}

template <typename Visit>
void UsabilityGraph::ForEachNeed(const Condition& condition, const Visit& visit) {
  const auto [kind, view, name] = condition;
  const std::vector<const View*>& bases = BaseViewsOf(*view);
  if (kind == Kind::kAllPartitions) {
    for (const auto& entry : view->partitions) visit({Kind::kPartition, view, entry.first});
  } else if (kind == Kind::kBases || kind == Kind::kAllBases) {
    for (const View* base : bases) {
      visit({Kind::kValid, base, ""});
      if (kind == Kind::kBases && state_.dependents.HasSources(base->name, view->name)) continue;
      visit({Kind::kAllPartitions, base, ""});
    }
  } else if (kind == Kind::kPartition && !bases.empty()) {
    const std::vector<Source>& sources = view->partitions.Find(name)->sources;
    visit({sources.empty() ? Kind::kAllBases : Kind::kBases, view, ""});
    for (const Source& source : sources) {
      const auto base = std::ranges::lower_bound(bases, source.table, std::less(), &View::name);
      if (base == bases.end() || (*base)->name != source.table) continue;
      if ((*base)->ivm && !source.partition.empty())
        visit({Kind::kPartition, *base, source.partition});
    }
  }
}

const std::vector<const View*>& UsabilityGraph::BaseViewsOf(const View& view) {
  const auto [at, added] = base_views_.try_emplace(&view);
  if (!added) return at->second;
  for (const Name& table : view.base_tables) {
    if (const View* base = FindFollowedView(state_, view, table)) at->second.push_back(base);
  }
  return at->second;
}

Usability UsabilityGraph::ChainFrom(Id start, size_t most_links) const {
  Usability usability;
  const Id fault = nodes_[start].fault;
  if (fault == kNoNode) return usability;
  const auto add_link = [&](Id id) {
    const auto& [kind, view, name] = nodes_[id].condition;
    usability.chain.push_back({std::string(view->name), std::string(name)});
  };
  for (Id id = start; id != fault && usability.chain.size() + 1 < most_links;
       id = nodes_[id].next) {
    add_link(id);
  }
  add_link(fault);

  const auto& [kind, view, name] = nodes_[fault].condition;
  usability.obstacle = OwnFault(*view, name);
  if (usability.obstacle == Obstacle::kInvalidView) usability.reason = *view->detail;
  if (usability.obstacle == Obstacle::kDirty)
    usability.reason = view->partitions.Find(name)->cause->reason;
  return usability;
}

}  // namespace state
}  // namespace epochal
