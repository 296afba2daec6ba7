// Stored operations as JSON.
#pragma once

#include "journal/format.h"
#include "schema/check.h"
#include "tools/json/write/writer.h"

namespace epochal::json {

// Writes "op" and the members that are not at their default. OperationReader turns that into the
// same bytes again.
void WriteMembers(const schema::Checked& operation, Writer& out);

// Writes "index" and "time", and then "op" and the operation's members.
void WriteMembers(const journal::Record& record, const schema::Checked& operation, Writer& out);

}  // namespace epochal::json
