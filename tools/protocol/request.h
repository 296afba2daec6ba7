#pragma once

#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "tools/json/read/fields.h"

namespace epochal::protocol {

// A request that is no operation, such as {"read":"keys",…}. It points into the caller's text.
struct Request {
  std::string_view line;  // Padded, as json::OperationReader needs.
  std::string_view verb;
  std::string_view name;

  bool Is(std::string_view its_verb, std::string_view its_name) const {
    return verb == its_verb && name == its_name;
  }

  // Reads the other members. An error names the request.
  absl::Status Read(std::initializer_list<json::Field> fields) const;

  // The error for a name that is none of `known`, which are those of this verb here.
  absl::Status Unknown(std::span<const std::string_view> known) const;
};

// The row that has the request's name, in a table of rows with a member `name`.
template <typename Rows>
absl::StatusOr<const typename Rows::value_type*> FindRow(const Request& request, const Rows& rows) {
  std::vector<std::string_view> known;
  for (const auto& row : rows) {
    if (row.name == request.name) return &row;
    known.push_back(row.name);
  }
  return request.Unknown(known);
}

}  // namespace epochal::protocol
