// Stored operations and their results as JSON.
#pragma once

#include "epochal/results.h"
#include "journal/format.h"
#include "schema/check.h"
#include "tools/json/write/writer.h"

namespace epochal::json {

// "op" and the members that are not at their default: what OperationReader turns into the same
// bytes again.
void WriteMembers(const schema::Checked& operation, Writer& out);

// The same after "index" and "time".
void WriteMembers(const journal::Record& record, const schema::Checked& operation, Writer& out);

// "index" and whatever else the operation answers.
void WriteMembers(const Result& result, Writer& out);

// "ok", and then those members or "error" and "message".
void WriteAnswer(const absl::StatusOr<Result>& answer, Writer& out);

// The members that describe a failure: "error", "reason" if it has one, and "message".
void WriteError(const absl::Status& status, Writer& out);

}  // namespace epochal::json
