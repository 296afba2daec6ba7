#pragma once

#include <map>
#include <memory>
#include <string>

#include "epochal/admission.h"

namespace epochal::replay {

// A readers-writer lock for every name. A caller takes all of its names at once, so callers cannot
// deadlock on them, and after every earlier caller that it conflicts with, so none starves.
class NameLocks {
  struct Queues;

 public:
  // Holds some names until it is destroyed, which any thread may do, even after the NameLocks.
  class Held {
   public:
    Held(std::shared_ptr<Queues> queues, const Names& shared, const Names& exclusive);
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;
    ~Held();

   private:
    friend class NameLocks;

    const std::shared_ptr<Queues> queues_;
    std::map<std::string, bool> is_exclusive_;  // For each of its names.
  };
  using Hold = std::unique_ptr<const Held>;  // Null if the deadline passed.

  NameLocks();

  // A name that is in both lists is held exclusively.
  Hold Take(const Names& shared, const Names& exclusive, Deadline deadline);
  Hold Share(const Names& names, Deadline deadline = kNoDeadline) {
    return Take(names, {}, deadline);
  }
  Hold Exclude(const Names& names, Deadline deadline = kNoDeadline) {
    return Take({}, names, deadline);
  }

  // The callers that have yet to get their hold.
  size_t waiting() const;

 private:
  const std::shared_ptr<Queues> queues_;
};

}  // namespace epochal::replay
