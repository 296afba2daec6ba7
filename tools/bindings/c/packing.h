// The packed buffers that epochal/epochal.h describes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "epochal/epochal.h"
#include "epochal/provisional.h"
#include "state/upsert/handlers/outcome_sink.h"

namespace epochal::c {

// Takes one record off the front of `bytes`, into which the record points. Accepts any bytes.
absl::Status UnpackRecord(std::string_view& bytes, Record& record);
absl::Status UnpackRecords(std::string_view bytes, Records& records);

// A buffer for the host, which keeps its memory when it is cleared. As a sink it packs outcomes
// straight from the key map, since a RecordOutcome for each would cost a tenth of a commit.
class Packer : public state::OutcomeSink {
 public:
  std::string_view bytes() const { return {memory_.data(), size_}; }
  void Clear() noexcept { size_ = 0; }
  void Set(std::string bytes);

  void AddKey(std::string_view key);
  void AddLocation(const KeyLocation* location);  // Null for an absent key.
  void AddOutcome(const RowAdded& row);
  void AddChanges(const Result& result);  // Those of an atomic's operations follow each other.

  void Take(const state::Partition& partition, bool won, std::optional<uint32_t> doc,
            const state::Location* displaced) override;

 private:
  void AddOutcomeHead(bool won, std::optional<uint32_t> doc, bool displaced);
  void AddRow(std::string_view segment, uint32_t doc, const ValueView& value, uint32_t flags);
  void Add(epochal_entry head, std::string_view name, std::string_view text);

  std::string memory_;
  size_t size_ = 0;
};

}  // namespace epochal::c
