// What a commit answers, as JSON.
#pragma once

#include <absl/status/status.h>

#include "epochal/results.h"
#include "tools/json/write/writer.h"

namespace epochal::json {

// The members that are written only on request.
struct Extras {
  bool outcomes = false;
  bool changes = false;
};

// Writes the result's members, other than its index.
void WriteResult(const Result& result, Extras extras, Writer& out);

// Null if the result has none.
const Changes* ChangesOf(const Result& result);

// The members that describe a failure: "error", "reason" if it has one, and "message".
void WriteError(const absl::Status& status, Writer& out);

}  // namespace epochal::json
