#pragma once

#include <memory>
#include <string>

namespace epochal {

namespace replay {
class Remote;
}

// Names a store for calls that only read it. They take no lock, and work beside a writer. For a
// journal in files, pass the directory's path. For a journal on etcd, pass what etcd::Locate gives.
struct StorePath {
  // NOLINTBEGIN(google-explicit-constructor): a path will do wherever a StorePath is wanted.
  StorePath(std::string path) : directory(std::move(path)) {}
  StorePath(const char* path) : directory(path) {}
  // NOLINTEND(google-explicit-constructor)

  std::string directory;
  std::shared_ptr<replay::Remote> remote;  // Null unless the journal is on etcd.
};

}  // namespace epochal
