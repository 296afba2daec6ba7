// A disk in memory that knows what is durable and what is only in the cache.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/basics.h"

namespace epochal::test {

// What a power cut does to the changes that were not synced.
enum class Loss {
  kAll,
  kNone,
  kSomeChanges,  // Each survives or not by itself, so they are reordered too.
  kSomeSectors,  // And writes are torn.
};

// A value: a copy is what a killed process leaves behind. Paths are relative to its root.
class DiskState {
 public:
  using NodeId = size_t;
  static constexpr size_t kSectorBytes = 512;

  // Each unsynced write, truncation, creation and removal is lost or not, whatever became of the
  // others. A rename is a creation and a removal.
  DiskState AfterPowerCut(Loss loss, Random& random) const;

  std::optional<NodeId> Find(std::string_view path) const;
  bool IsDirectory(NodeId id) const { return nodes_[id].directory; }
  std::vector<std::string> Names(NodeId directory) const;

  // These fail if the parent is missing.
  std::optional<NodeId> Create(std::string_view path, bool directory);
  bool Link(std::string_view path, std::optional<NodeId> target);

  const std::string& Cached(NodeId id) const { return nodes_[id].cached; }
  std::string Uncached(NodeId id) const;  // What O_DIRECT reads, which first writes dirty pages.
  void Write(NodeId id, uint64_t offset, std::string_view bytes);
  void Truncate(NodeId id, uint64_t size);
  void Sync(NodeId id);

  // As on Linux: the writes stay readable, and some of their sectors are never written.
  void FailSync(NodeId id, Random& random);

  // For tests that lay out or damage files. What they put is durable.
  std::map<std::string, std::string> Files() const;
  void Put(const std::string& path, const std::string& bytes);

 private:
  struct Change {
    uint64_t offset = 0;
    std::optional<std::string> bytes;  // Without them, a truncation at the offset.
  };
  struct Relink {
    std::string name;
    std::optional<NodeId> target;
  };
  using Entries = std::map<std::string, NodeId, std::less<>>;
  struct Node {
    bool directory = false;
    std::string cached{};
    std::string durable{};
    std::vector<Change> changes{};
    Entries entries{};
    Entries durable_entries{};
    std::vector<Relink> relinks{};
  };

  static void Apply(const Change& change, std::string& file);
  static void Apply(const Relink& relink, Entries& entries);
  static void Tear(const Change& change, std::string& file, Random& random);
  NodeId Survive(NodeId id, Loss loss, Random& random, DiskState& into,
                 std::map<NodeId, NodeId>& copied) const;
  void Collect(NodeId id, const std::string& prefix,
               std::map<std::string, std::string>& files) const;

  std::vector<Node> nodes_ = {Node{.directory = true}};
};

}  // namespace epochal::test
