#pragma once

#include <absl/status/status.h>

#include "epochal/records.h"
#include "tools/json/read/values.h"

namespace epochal::json {

// Replaces `records` by those of a JSON list. An error's message starts with "records".
absl::Status ReadRecords(JsonValue& list, Records& records);

}  // namespace epochal::json
