// What most tests need.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "epochal/error.h"
#include "epochal/records.h"
#include "epochal/results.h"
#include "journal/journal.h"
#include "schema/wire.h"
#include "state/state.h"
#include "tools/must.h"

namespace epochal::test {

#ifdef EPOCHAL_SANITIZED
inline constexpr bool kSanitized = true;
#else
inline constexpr bool kSanitized = false;
#endif

// The same on every standard library, which the standard's distributions are not.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}
  uint64_t Word() { return engine_(); }
  uint64_t Below(uint64_t bound) { return engine_() % bound; }
  // These do not compress.
  std::string Bytes(size_t size) {
    std::string bytes(size, '\0');
    for (char& byte : bytes) byte = static_cast<char>(Word());
    return bytes;
  }
  bool OneIn(uint64_t n) { return Below(n) == 0; }

 private:
  std::mt19937_64 engine_;
};

// `usual` seeds from 1, or with EPOCHAL_SEED=N or EPOCHAL_SEED=FIRST-LAST, those.
std::vector<uint64_t> Seeds(uint64_t usual);

absl::StatusOr<schema::Encoded> EncodeLine(std::string line);
absl::StatusOr<Result> ApplyWords(schema::Words words, state::State& state);
absl::StatusOr<Result> ApplyLine(const std::string& line, state::State& state);

// The line that `epochal log --json` makes of stored bytes, without index and time.
std::string LineOf(schema::Words words);

// Enlarges `room` to all of `space`.
void Reserve(journal::Appender& journal, uint64_t space, journal::Room& room);

// Reserves the room for a record, and appends it.
void QueueRecord(journal::Appender& journal, uint64_t index, std::string_view record);

// What `epochal dump --json --keys` prints.
std::string Dump(const state::State& state);

// Calls `visit` with each value that an image without runs would have, until one fails.
absl::Status ForEachImageValue(
    const state::State& state,
    const std::function<void(std::string_view key, std::string_view body)>& visit);

// The dump at each index from 0, if all these operations are accepted.
std::vector<std::string> DumpsAlong(const std::vector<std::string>& lines);

// Keys from "key <first>" on, each with its number for a value.
Records NumberedRecords(int64_t first, int64_t count);

std::vector<std::string> SplitLines(std::string_view text);
std::string JoinLines(const std::vector<std::string>& lines);

// From UTF-8, by iconv's name for the encoding.
std::string Encoded(std::string text, const char* encoding);

std::string ReadFile(const std::string& path);
void WriteFile(const std::string& path, std::string_view bytes);
void CopyTree(const std::string& from, const std::string& to);

// The files under a directory, by relative path.
std::map<std::string, std::string> ReadTree(const std::string& directory);

}  // namespace epochal::test
