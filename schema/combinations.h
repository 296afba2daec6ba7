#pragma once

#include "schema/check.h"

namespace epochal::schema {

// The few rules of form that no annotation can state. Each member alone has passed its check.
absl::Status CheckCombination(const Checked& checked);

// For a table that is created or altered with these TTLs.
absl::Status CheckTtls(ComparisonType type, uint64_t metadata_ttl, uint64_t deleted_keys_ttl);

}  // namespace epochal::schema
