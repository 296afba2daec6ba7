#include "state/attributes.h"

#include "base/errors.h"

namespace epochal::state {

absl::Status CheckAttributeCount(size_t count) {
  if (count <= kMaxAttributes) return absl::OkStatus();
  return Fail(Error::kRefused,
              "that would make at least {} attributes, and an owner holds at most {}; remove some, "
              "or put several facts into one",
              count, kMaxAttributes);
}

AttributeMap WithAttributes(StoredAttributes::Reader stored, AttributeMap attributes) {
  for (const auto entry : stored) {
    attributes[schema::ViewOf(entry.getName())] = Name(schema::ViewOf(entry.getValue()));
  }
  return attributes;
}

Attributes CopyOf(const AttributeMap& attributes) {
  Attributes copy;
  for (const auto& [name, text] : attributes)
    copy.emplace_hint(copy.end(), name.text(), text.text());
  return copy;
}

}  // namespace epochal::state
