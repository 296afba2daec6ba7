// The records that an operation adds to an upsert table.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace epochal {

enum class ComparisonType : uint16_t { kLong, kDouble, kString };

// A comparison value. The alternatives are in the order of ComparisonType.
using Value = std::variant<int64_t, double, std::string>;
using ValueView = std::variant<int64_t, double, std::string_view>;

struct Record {
  std::string_view key{};  // Any bytes.
  ValueView value{};       // An integer, a finite double, or UTF-8.
  bool deleted = false;    // A tombstone.
  // The row's number, when loading a segment. By default the next; a higher one skips rows.
  std::optional<uint32_t> doc{};
};

// The key of a row whose primary key has several columns, as `epochal import rows` makes it: the
// parts as a JSON array of strings, such as ["eu","1001"]. Give a number as its decimal text. A
// single part is the key itself.
std::string CompositeKey(std::span<const std::string_view> parts);
inline std::string CompositeKey(std::initializer_list<std::string_view> parts) {
  return CompositeKey(std::span(parts.begin(), parts.size()));
}

namespace schema {
class RecordBatch;
class RecordEncoder;
}  // namespace schema

// A batch of records, which copies what it is given into columns.
//
// Integers are converted if the batch or the table holds doubles. A record that cannot be stored
// is not an error here: the commit of the batch reports it.
class Records {
 public:
  Records() = default;
  Records(std::initializer_list<Record> records);

  void Add(const Record& record);

  // Empties the batch and keeps its memory.
  void Clear();

  size_t size() const { return key_ends_.size(); }

  // `at` is below size(). The record points into the batch.
  Record operator[](size_t at) const;

 private:
  friend class schema::RecordBatch;
  friend class schema::RecordEncoder;

  enum class Fault { kNone, kMixedTypes, kTooLarge };

  bool AddValue(const ValueView& value);

  ComparisonType type_ = ComparisonType::kLong;
  Fault fault_ = Fault::kNone;  // Records from the faulty one on are dropped.
  std::vector<uint32_t> key_ends_;
  std::string keys_;
  std::vector<uint64_t> values_;
  std::string strings_;
  std::vector<uint8_t> deletes_;  // Ends at the last tombstone.
  std::vector<uint32_t> docs_;    // Ends at the last record that names its doc.
};

}  // namespace epochal
