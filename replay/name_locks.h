#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace epochal::replay {

// A readers-writer lock for every name. A caller takes all of its names at once, so callers cannot
// deadlock on them, and after every earlier caller that it conflicts with, so none starves.
class NameLocks {
 public:
  using Hold = std::shared_ptr<void>;  // Any thread may drop it.

  Hold Share(const std::vector<std::string>& names) { return Take(names, false); }
  Hold Exclude(const std::vector<std::string>& names) { return Take(names, true); }

  // The callers that have yet to get their hold.
  size_t waiting() const;

 private:
  struct Request {
    std::set<std::string> names;
    bool exclusive = false;
  };
  using Requests = std::list<Request>;

  Hold Take(const std::vector<std::string>& names, bool exclusive);
  bool IsFree(Requests::const_iterator request) const;

  mutable std::mutex mutex_;
  std::condition_variable released_;
  Requests requests_;  // Held or waiting, oldest first.
  size_t waiting_ = 0;
};

}  // namespace epochal::replay
