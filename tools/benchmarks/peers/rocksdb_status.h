#pragma once

#include <stdexcept>

#include <rocksdb/status.h>

namespace epochal::bench {

inline void Check(const rocksdb::Status& status) {
  if (!status.ok()) throw std::runtime_error("RocksDB: " + status.ToString());
}

}  // namespace epochal::bench
