#include "tests/support/disk_state.h"

#include <algorithm>

namespace epochal::test {
namespace {

std::string_view ParentOf(std::string_view path) {
  return path.substr(0, path.find('/') == std::string_view::npos ? 0 : path.rfind('/'));
}

std::string_view NameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

DiskState DiskState::AfterPowerCut(Loss loss, Random& random) const {
  DiskState after;
  after.nodes_.clear();
  std::map<NodeId, NodeId> copied;
  Survive(0, loss, random, after, copied);
  return after;
}

DiskState::NodeId DiskState::Survive(NodeId id, Loss loss, Random& random, DiskState& into,
                                     std::map<NodeId, NodeId>& copied) const {
  const auto [copy, fresh] = copied.emplace(id, into.nodes_.size());
  if (!fresh) return copy->second;  // Half a rename has left it with two names.
  into.nodes_.emplace_back();
  const auto survives = [&] {
    return loss == Loss::kNone || (loss != Loss::kAll && random.OneIn(2));
  };

  const Node& node = nodes_[id];
  std::string bytes = node.durable;
  for (const Change& change : node.changes) {
    if (loss == Loss::kSomeSectors && change.bytes) {
      Tear(change, bytes, random);
    } else if (survives()) {
      Apply(change, bytes);
    }
  }
  Entries entries = node.durable_entries;
  for (const Relink& relink : node.relinks) {
    if (survives()) Apply(relink, entries);
  }
  for (auto& entry : entries) entry.second = Survive(entry.second, loss, random, into, copied);
  into.nodes_[copy->second] = {node.directory, bytes, bytes, {}, entries, entries, {}};
  return copy->second;
}

void DiskState::Apply(const Change& change, std::string& file) {
  if (!change.bytes) return file.resize(change.offset);
  file.resize(std::max(file.size(), change.offset + change.bytes->size()));
  file.replace(change.offset, change.bytes->size(), *change.bytes);
}

void DiskState::Apply(const Relink& relink, Entries& entries) {
  entries.erase(relink.name);
  if (relink.target) entries[relink.name] = *relink.target;
}

void DiskState::Tear(const Change& change, std::string& file, Random& random) {
  for (size_t done = 0; done < change.bytes->size();) {
    const uint64_t offset = change.offset + done;
    const std::string sector = change.bytes->substr(done, kSectorBytes - offset % kSectorBytes);
    if (!random.OneIn(3)) Apply({offset, sector}, file);
    done += sector.size();
  }
}

std::optional<DiskState::NodeId> DiskState::Find(std::string_view path) const {
  if (path.empty()) return 0;
  if (NameOf(path) == "..") return Find(ParentOf(ParentOf(path)));
  const std::optional<NodeId> parent = Find(ParentOf(path));
  if (!parent) return std::nullopt;
  const Entries& entries = nodes_[*parent].entries;
  const auto entry = entries.find(NameOf(path));
  return entry == entries.end() ? std::nullopt : std::optional(entry->second);
}

std::vector<std::string> DiskState::Names(NodeId directory) const {
  std::vector<std::string> names;
  for (const auto& entry : nodes_[directory].entries) names.push_back(entry.first);
  return names;
}

std::optional<DiskState::NodeId> DiskState::Create(std::string_view path, bool directory) {
  if (!Link(path, nodes_.size())) return std::nullopt;
  nodes_.push_back({.directory = directory});
  return nodes_.size() - 1;
}

bool DiskState::Link(std::string_view path, std::optional<NodeId> target) {
  const std::optional<NodeId> parent = Find(ParentOf(path));
  if (!parent) return false;
  Node& node = nodes_[*parent];
  Apply(node.relinks.emplace_back(Relink{std::string(NameOf(path)), target}), node.entries);
  return true;
}

std::string DiskState::Uncached(NodeId id) const {
  std::string bytes = nodes_[id].durable;
  for (const Change& change : nodes_[id].changes) Apply(change, bytes);
  return bytes;
}

void DiskState::Write(NodeId id, uint64_t offset, std::string_view bytes) {
  Apply(nodes_[id].changes.emplace_back(Change{offset, std::string(bytes)}), nodes_[id].cached);
}

void DiskState::Truncate(NodeId id, uint64_t size) {
  Apply(nodes_[id].changes.emplace_back(Change{size, std::nullopt}), nodes_[id].cached);
}

void DiskState::Sync(NodeId id) {
  Node& node = nodes_[id];
  node.durable = Uncached(id);
  node.changes.clear();
  node.durable_entries = node.entries;
  node.relinks.clear();
}

void DiskState::FailSync(NodeId id, Random& random) {
  Node& node = nodes_[id];
  for (const Change& change : std::exchange(node.changes, {})) {
    change.bytes ? Tear(change, node.durable, random) : Apply(change, node.durable);
  }
  node.durable.resize(node.cached.size());
}

std::map<std::string, std::string> DiskState::Files() const {
  std::map<std::string, std::string> files;
  Collect(0, "", files);
  return files;
}

void DiskState::Collect(NodeId id, const std::string& prefix,
                        std::map<std::string, std::string>& files) const {
  for (const auto& [name, child] : nodes_[id].entries) {
    if (IsDirectory(child)) {
      Collect(child, prefix + name + "/", files);
    } else {
      files[prefix + name] = Cached(child);
    }
  }
}

void DiskState::Put(const std::string& path, const std::string& bytes) {
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    const std::string part = path.substr(0, end);
    if (Find(part)) continue;
    Create(part, /*directory=*/end != std::string::npos);
    Sync(*Find(ParentOf(part)));
  }
  nodes_[*Find(path)] = {.cached = bytes, .durable = bytes};
}

}  // namespace epochal::test
