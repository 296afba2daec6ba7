#pragma once

#include <memory>
#include <string>

#include "epochal/provisional.h"
#include "replay/engine/engine.h"
#include "state/upsert/handlers/row_adder.h"

namespace epochal::replay {

// What is behind a RowWriter. A row takes the steps of any commit, but each step keeps from one row
// to the next what it can: the names, the part, the room in the journal, and its memory.
class RowStream {
 public:
  // `names` has no records and no offsets.
  static absl::StatusOr<std::unique_ptr<RowStream>> Open(std::shared_ptr<Engine> engine,
                                                         AddRecords names);

  absl::StatusOr<const KeyLocation*> Find(std::string_view key);
  absl::Status Add(const Record& record, std::optional<uint64_t> end_offset, RowAdded& added);

 private:
  // A row on its way.
  struct Row {
    schema::RecordBatch record;
    state::RecordHash hash;
    std::string_view bytes;  // For the journal.
    bool compact = false;
  };

  RowStream(std::shared_ptr<Engine> engine, AddRecords names, schema::Encoded head);

  absl::Status Reserve(uint64_t space);
  absl::Status Prepare(const Record& record, std::optional<uint64_t> end_offset, Row& row);
  absl::Status ApplyAndSequence(const Row& row, journal::Run& run, Part& part, RowAdded& added,
                                bool& inconsistent);
  void ReportInconsistency(uint64_t index);

  const std::shared_ptr<Engine> engine_;  // First, because `room_` must go before it.
  AddRecords op_;                         // The row that is being added.
  const schema::Encoded head_words_;
  journal::Head head_;
  journal::Room room_;
  uint64_t spare_ = 0;  // What the next reservation adds, for the rows after it.
  std::shared_ptr<Part> part_;
  state::RowAdder adder_;
  std::string compact_;
  schema::BatchEncoder whole_;  // Below level 4.
};

}  // namespace epochal::replay
