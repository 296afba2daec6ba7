// The host's own facts about a view, a table or a copy of a segment.
#pragma once

#include <absl/status/status.h>

#include "epochal/names.h"
#include "schema/wire.h"
#include "state/cow/cow_map.h"
#include "state/cow/name.h"

namespace epochal::state {

// Texts by name. Copying an owner, as each change after a snapshot does, copies no text.
using AttributeMap = CowMap<Name, Name>;

// Attributes as an operation or an image holds them.
using StoredAttributes = capnp::List<wire::Attribute>;

// Refuses an owner that would have this many.
absl::Status CheckAttributeCount(size_t count);

// Sets each of `stored` in `attributes`, and returns the result.
AttributeMap WithAttributes(StoredAttributes::Reader stored, AttributeMap attributes = {});

Attributes CopyOf(const AttributeMap& attributes);

}  // namespace epochal::state
