// For tests and benchmarks, which cannot go on after a failure: it is thrown.
#pragma once

#include <stdexcept>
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

inline void Require(bool condition, const char* complaint) {
  if (!condition) throw std::runtime_error(complaint);
}

}  // namespace epochal
