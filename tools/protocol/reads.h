// Requests with the member "read".
#pragma once

#include <cstddef>

#include "replay/engine/engine.h"
#include "replay/read/lookups.h"
#include "tools/protocol/answer.h"
#include "tools/protocol/request.h"

namespace epochal::protocol {

// Keys can have long values, so a short request could otherwise take any amount of memory.
inline constexpr size_t kMaxLookupBytes = size_t{256} << 20;
absl::Status CheckLookupSize(size_t answer_bytes);

// What is read. `engine` is null for a snapshot, which has no files and no metrics.
struct Readable {
  replay::ReadSource& source;
  replay::Engine* engine = nullptr;
};

Answer AnswerRead(const Readable& readable, const Request& request);

// The docs that {"read":"docs"} asks for.
absl::StatusOr<replay::Indexed<state::DocBitmap>> ReadDocs(replay::ReadSource& source,
                                                           const Request& request);

}  // namespace epochal::protocol
