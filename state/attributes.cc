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

void StoreAttributes(const AttributeMap& attributes, StoredAttributes::Builder out) {
  unsigned at = 0;
  for (const auto& [name, text] : attributes) {
    auto entry = out[at++];
    schema::CopyText(name, entry.initName(name.text().size()));
    if (!text.empty()) schema::CopyText(text, entry.initValue(text.text().size()));
  }
}

Attributes CopyOf(const AttributeMap& attributes) {
  Attributes copy;
  for (const auto& [name, text] : attributes)
    copy.emplace_hint(copy.end(), name.text(), text.text());
  return copy;
}

}  // namespace epochal::state
