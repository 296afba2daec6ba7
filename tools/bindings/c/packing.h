// The packed buffers that epochal/epochal.h describes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "epochal/results.h"

namespace epochal::c {

// Takes one record off the front of `bytes`, into which the record points. Accepts any bytes.
absl::Status UnpackRecord(std::string_view& bytes, Record& record);
absl::Status UnpackRecords(std::string_view bytes, Records& records);

// These append to `out`. A null location is that of an absent key.
void PackKey(std::string_view key, std::string& out);
void PackLocation(const KeyLocation* location, std::string& out);
void PackOutcome(bool won, std::optional<uint32_t> doc, const KeyLocation* displaced,
                 std::string& out);

// Those of an atomic's operations follow each other.
void PackOutcomes(const Result& result, std::string& out);
void PackChanges(const Result& result, std::string& out);

}  // namespace epochal::c
