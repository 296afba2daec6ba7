// Checks that throw on failure, for tests and benchmarks, which cannot go on after one.
#pragma once

#include <stdexcept>
#include <string_view>
#include <utility>

#include <absl/status/statusor.h>

namespace epochal {

inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <typename T>
T Must(absl::StatusOr<T> value) {
  Must(value.status());
  return *std::move(value);
}

inline void Require(bool condition, std::string_view complaint) {
  if (!condition) throw std::runtime_error(std::string(complaint));
}

}  // namespace epochal
