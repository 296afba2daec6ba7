// A durable table of keys, as each system is made to provide it.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/benchmarks/load.h"

namespace epochal::bench {

struct Upsert {
  std::string_view key;
  uint64_t record = 0;
};

// A peer opens an existing directory, and closes cleanly when destroyed. Failures are thrown.
//
// Values only rise, so a peer may write blindly. Unlike Epochal it compares nothing, and keeps no
// digest and no valid docs.
class Peer {
 public:
  virtual ~Peer() = default;

  // Returns once the upserts are durable. May be called from many threads.
  virtual void Commit(std::span<const Upsert> upserts) = 0;

  // Does whatever makes the next restart quickest.
  virtual void Checkpoint() = 0;

  virtual uint64_t ValueOf(std::string_view key) = 0;
  virtual Contents Scan() = 0;
};

// A peer that a host asks about each row.
class RowPeer : public Peer {
 public:
  // Reads the key's row, and writes the new one if it wins. It is logged, and not synced.
  virtual void GetAndPut(const Upsert& upsert) = 0;
};

// With filters, and a cache that holds all of the standard load.
std::unique_ptr<RowPeer> OpenRocksDbForRows(const std::string& directory);

std::unique_ptr<Peer> OpenEpochal(const std::string& directory);
std::unique_ptr<Peer> OpenRocksDb(const std::string& directory);
std::unique_ptr<Peer> OpenSqlite(const std::string& directory);
std::unique_ptr<Peer> OpenLmdb(const std::string& directory);

struct System {
  const char* name;
  std::unique_ptr<Peer> (*open)(const std::string& directory);
};

inline constexpr std::array<System, 4> kSystems = {{{"Epochal", OpenEpochal},
                                                    {"RocksDB", OpenRocksDb},
                                                    {"SQLite", OpenSqlite},
                                                    {"LMDB", OpenLmdb}}};

// Returns `count` upserts, starting at record `first` of a column of standard keys.
inline std::vector<Upsert> UpsertsIn(std::string_view column, uint64_t first, uint64_t count) {
  std::vector<Upsert> upserts(count);
  for (Upsert& upsert : upserts) {
    upsert = {column.substr(first * kKeyBytes, kKeyBytes), first};
    ++first;
  }
  return upserts;
}

}  // namespace epochal::bench
