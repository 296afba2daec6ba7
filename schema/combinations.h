#pragma once

#include "schema/check.h"

namespace epochal::schema {

// Checks the rules of form that no annotation can state. Each member must have passed its check.
absl::Status CheckCombination(const Checked& checked);

// Refuses a TTL on a table of string values, whether the table is being created or altered.
absl::Status CheckTtls(ComparisonType type, uint64_t metadata_ttl, uint64_t deleted_keys_ttl);

}  // namespace epochal::schema
