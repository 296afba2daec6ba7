// What a segment of a layered partition knows of its entries, so that nobody need scan them.
#pragma once

#include <array>
#include <cstdint>

#include "epochal/results.h"
#include "state/upsert/keys/entry.h"
#include "state/upsert/segments/doc_set.h"

namespace epochal::state {

// The seeds of a segment's terms in the stateHash: as it is, and once it is outgoing.
using HashSeeds = std::array<uint64_t, 2>;

// The sum of some entries' terms in the stateHash, under each of those seeds.
struct HashShare {
  // `sign` is 1 for an entry that joins, and -1 for one that leaves.
  void Count(int sign, const HashSeeds& seeds, Role role, std::string_view key,
             const Location& row);

  void Add(const HashShare& other);
  void Restore();  // Every previous entry among them becomes a current one.
  bool operator==(const HashShare&) const = default;

  std::array<uint64_t, 2> sums{};
  std::array<uint64_t, 2> gains{};  // What Restore would add.
};

// The rows of a segment that previous locations point to, with all that it takes to restore them.
struct Remembered {
  DocSet docs{};
  DocSet tombstones{};
  Cow<KeyDigest> digest{};  // If the partition keeps one.
};

struct Ledger {
  // Keeps the hash shares true for an entry that takes a role or gives it up.
  void Count(int sign, Role role, std::string_view key, const Location& row) {
    if (row.doc >= saving_docs) return;
    (row.doc < saved_docs ? saved : saving).Count(sign, seeds, role, key, row);
  }

  size_t bytes() const {
    const size_t digests = (digest.empty() ? 0 : 1) + (remembered.digest.empty() ? 0 : 1);
    return expired.bytes() + remembered.docs.bytes() + remembered.tombstones.bytes() +
           digests * sizeof(KeyDigest);
  }

  // A flush has written the entries of the docs below `saved_docs`, and one that is under way takes
  // those up to `saving_docs`. All others are only in memory.
  uint32_t saved_docs = 0;
  uint32_t saving_docs = 0;

  Cow<KeyDigest> digest{};  // Of the segment's current entries, if the partition keeps a digest.
  HashSeeds seeds{};        // Set once `saving_docs` is above 0.
  HashShare saved{};        // Of the entries below `saved_docs`.
  HashShare saving{};  // How the share of the entries that are being flushed has changed since.
  bool restored_in_flush = false;  // So the share that the flush counts is to be restored too.

  DocSet expired{};  // The valid docs whose keys have expired.
  Remembered remembered{};
};

}  // namespace epochal::state
