// A table of keys that is larger than its memory, as each system is made to provide it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "epochal/store.h"

namespace epochal::bench {

// Opens an existing directory, and closes cleanly when destroyed. Failures are thrown.
//
// Each write takes a batch of keys, end to end, whose values count up from `value`. It reads each
// key, compares the values, and writes those that win. It is logged, and returns before the log is
// synced.
class LargeTable {
 public:
  virtual ~LargeTable() = default;

  virtual void Load(std::string_view keys, uint64_t value) = 0;  // New keys, from value 0 on.
  virtual void Update(std::string_view keys, uint64_t value) = 0;

  // Returns once all is durable, and no merge is due.
  virtual void Rest() = 0;

  virtual uint64_t ValueOf(std::string_view key) = 0;
};

// A load goes into sealed segments of `segment_keys`, and updates into a consuming one.
class EpochalTable : public LargeTable {
 public:
  static constexpr const char* kName = "upserts";

  EpochalTable(const std::string& directory, const Options& options,
               uint64_t segment_keys = 100'000);

  void Load(std::string_view keys, uint64_t value) override;
  void Update(std::string_view keys, uint64_t value) override;
  void Rest() override;
  uint64_t ValueOf(std::string_view key) override;

  Store& store() { return *store_; }
  static std::string SegmentName(uint64_t number) { return "sealed " + std::to_string(number); }

 private:
  const std::unique_ptr<Store> store_;
  const uint64_t segment_keys_;
  bool consuming_ = false;
};

std::unique_ptr<LargeTable> OpenLargeRocksDb(const std::string& directory, uint64_t memory_bytes);

}  // namespace epochal::bench
