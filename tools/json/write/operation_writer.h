// Stored operations and their results as JSON.
#pragma once

#include "epochal/results.h"
#include "journal/format.h"
#include "schema/check.h"
#include "tools/json/write/writer.h"

namespace epochal::json {

// Writes "op" and the members that are not at their default. OperationReader turns that into the
// same bytes again.
void WriteMembers(const schema::Checked& operation, Writer& out);

// Writes "index" and "time", and then "op" and the operation's members.
void WriteMembers(const journal::Record& record, const schema::Checked& operation, Writer& out);

// Writes "index" and the result's other members.
void WriteMembers(const Result& result, Writer& out);

// Writes "ok", and then the result's members or those of WriteError.
void WriteAnswer(const absl::StatusOr<Result>& answer, Writer& out);

// The members that describe a failure: "error", "reason" if it has one, and "message".
void WriteError(const absl::Status& status, Writer& out);

}  // namespace epochal::json
