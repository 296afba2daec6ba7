#pragma once

#include <string>

#include "state/upsert/segments/doc_bitmap.h"

namespace epochal::replay {

// The same bytes as ToRoaring(docs.List()), at a cost for each word instead of each doc.
std::string RoaringOf(const state::DocBitmap& docs);

}  // namespace epochal::replay
