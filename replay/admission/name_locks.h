#pragma once

#include <memory>
#include <string>
#include <vector>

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
    Held(std::shared_ptr<Queues> queues, std::vector<std::string> names, bool exclusive);
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;
    ~Held();

   private:
    friend class NameLocks;

    const std::shared_ptr<Queues> queues_;
    const std::vector<std::string> names_;
    const bool exclusive_;
  };
  using Hold = std::unique_ptr<const Held>;  // Null if the deadline passed.

  NameLocks();

  Hold Share(std::vector<std::string> names, Deadline deadline = kNoDeadline) {
    return Take(std::move(names), /*exclusive=*/false, deadline);
  }
  Hold Exclude(std::vector<std::string> names, Deadline deadline = kNoDeadline) {
    return Take(std::move(names), /*exclusive=*/true, deadline);
  }

  // The callers that have yet to get their hold.
  size_t waiting() const;

 private:
  Hold Take(std::vector<std::string> names, bool exclusive, Deadline deadline);

  const std::shared_ptr<Queues> queues_;
};

}  // namespace epochal::replay
