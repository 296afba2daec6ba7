// Room for work in progress that does not outlast its process for long, even if that is killed.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "journal/io/directory_lock.h"

namespace epochal::replay {

// A new directory, removed at the end with all that it holds. It is locked meanwhile. Making one
// also removes those in the same parent that are not locked, since their processes are dead.
class Scratch {
 public:
  // Both throw std::system_error if it cannot be made. The default parent is $TMPDIR or /tmp.
  Scratch();
  explicit Scratch(const std::string& parent);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  journal::DirectoryLock lock_;  // On a directory around path_, which may itself become a store.
  std::string path_;
};

// Lets `fill` write a new file, which then takes the place of any at `path`, whole and durably.
absl::Status WriteWhole(const std::string& path,
                        const std::function<absl::Status(const journal::File&)>& fill);

}  // namespace epochal::replay
