// Stored bytes to typed operations. Encoding the result gives an operation that does the same.
#pragma once

#include "epochal/operations.h"
#include "schema/check.h"

namespace epochal::schema {

Operation Decode(const Checked& operation);

}  // namespace epochal::schema
