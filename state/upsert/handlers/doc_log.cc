#include "state/upsert/handlers/doc_log.h"

#include <algorithm>
#include <iterator>
#include <tuple>

namespace epochal::state {
namespace {

using Docs = std::vector<uint32_t>;

Docs Without(const Docs& docs, const Docs& others) {
  Docs rest;
  std::ranges::set_difference(docs, others, std::back_inserter(rest));
  return rest;
}

}  // namespace

void DocLog::Added(const Segments& segments, SegmentId id, uint32_t doc, bool tombstone) {
  DocChanges& changes = ChangesOf(segments, id);
  changes.added.push_back(doc);
  if (tombstone) changes.tombstones.push_back(doc);
}

void DocLog::Removed(const Segments& segments, SegmentId id, uint32_t doc) {
  ChangesOf(segments, id).removed.push_back(doc);
}

void DocLog::RemovedAll(const Segments& segments, SegmentId id) {
  Docs& removed = ChangesOf(segments, id).removed;
  segments[id].valid.ForEach([&removed](uint32_t doc) { removed.push_back(doc); });
}

std::vector<DocChanges> DocLog::Finish() {
  std::vector<DocChanges> all;
  for (auto& [id, copy] : copies_) {
    for (Docs* docs : {&copy.added, &copy.tombstones, &copy.removed}) std::ranges::sort(*docs);
    DocChanges net{std::move(copy.segment), copy.outgoing, Without(copy.added, copy.removed),
                   Without(copy.tombstones, copy.removed), Without(copy.removed, copy.added)};
    if (!net.added.empty() || !net.removed.empty()) all.push_back(std::move(net));
  }
  std::ranges::sort(all, [](const DocChanges& a, const DocChanges& b) {
    return std::tie(a.segment, b.outgoing) < std::tie(b.segment, a.outgoing);
  });
  return all;
}

DocChanges& DocLog::ChangesOf(const Segments& segments, SegmentId id) {
  const auto [at, is_new] = copies_.try_emplace(id);
  if (is_new) {
    at->second.segment = segments[id].name;
    at->second.outgoing = segments[id].outgoing;
  }
  return at->second;
}

}  // namespace epochal::state
