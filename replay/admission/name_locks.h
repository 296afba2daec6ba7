#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace epochal::replay {

// A readers-writer lock for every name. A caller takes all of its names at once, so callers cannot
// deadlock on them, and after every earlier caller that it conflicts with, so none starves.
class NameLocks {
 public:
  using Hold = std::shared_ptr<void>;  // Any thread may drop it. Null if the deadline passed.
  using Deadline = std::chrono::steady_clock::time_point;

  Hold Share(const std::vector<std::string>& names, Deadline deadline = Deadline::max()) {
    return Take(names, false, deadline);
  }
  Hold Exclude(const std::vector<std::string>& names, Deadline deadline = Deadline::max()) {
    return Take(names, true, deadline);
  }

  // The callers that have yet to get their hold.
  size_t waiting() const;

 private:
  class Request;

  Hold Take(const std::vector<std::string>& names, bool exclusive, Deadline deadline);

  mutable std::mutex mutex_;
  std::condition_variable released_;
  std::map<std::string, std::list<const Request*>> queues_;  // Held or waiting, oldest first.
  size_t waiting_ = 0;
};

}  // namespace epochal::replay
