// Finding out which pages the commits are changing, to foresee what a snapshot will make them copy.
#pragma once

#include <cstddef>
#include <unordered_set>

#include "state/apply.h"

namespace epochal::state {

class BusyPages {
 public:
  // Counts the full-size pages that an operation's records have gone to. It has just been applied.
  void Note(const Prepared& applied, const State& state) noexcept;

  size_t size() const { return pages_.size(); }

 private:
  std::unordered_set<const Page*> pages_;
};

}  // namespace epochal::state
