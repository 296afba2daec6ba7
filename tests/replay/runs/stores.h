// What the tests of stores with runs share.
#pragma once

#include <filesystem>

#include <gmock/gmock.h>

#include "epochal/store.h"
#include "replay/directory/scratch.h"
#include "replay/internals.h"
#include "tests/support/simulated_disk.h"

namespace epochal::test {

// The paths of a store's files that end so, oldest first.
inline std::vector<std::string> FilesOf(const std::string& store, std::string_view ending) {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(store + "/images")) {
    if (entry.path().string().ends_with(ending)) paths.push_back(entry.path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

// Keys of 100 bytes, so that few of them fill a budget.
inline std::string WideKey(int64_t number) { return fmt::format("{:-<100}", number); }

inline Records WideRecords(int64_t first, int64_t count, int64_t value) {
  Records records;
  for (int64_t number = first; number < first + count; ++number)
    records.Add({WideKey(number), value});
  return records;
}

// Adds segments "0", "1" and so on of 10,000 such keys each, with the value 1.
inline void LoadWide(Store& store, const std::string& table, int segments) {
  Must(store.Commit(CreateTable{table}));
  for (int64_t number = 0; number < segments; ++number) {
    Must(store.provisional().Commit(
        AddSegment{table, 0, std::to_string(number), WideRecords(number * 10'000, 10'000, 1)}));
  }
}

inline const Options kLeastMemory{.create_if_missing = true, .memory_bytes = kMinMemoryBytes};

}  // namespace epochal::test
