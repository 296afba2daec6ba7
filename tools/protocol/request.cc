#include "tools/protocol/request.h"

#include "base/errors.h"
#include "base/text.h"
#include "schema/suggest.h"

namespace epochal::protocol {

absl::Status Request::Read(std::initializer_list<json::Field> fields) const {
  const absl::Status status = json::ReadFields(line, verb, fields);
  return status.ok() ? status : At(fmt::format("{} {}", verb, name), status);
}

absl::Status Request::Unknown(std::span<const std::string_view> known) const {
  if (known.empty()) return Fail(Error::kInvalid, "{}: there is nothing to {} here", verb, verb);
  return Fail(Error::kInvalid, "{}: {} is unknown here (the nearest is {})", verb, Quote(name),
              Quote(Nearest(name, known)));
}

}  // namespace epochal::protocol
