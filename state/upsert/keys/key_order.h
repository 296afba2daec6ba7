#pragma once

#include <functional>

#include "state/upsert/keys/key_map.h"

namespace epochal::state {

// Visits the entries in the order of their keys' bytes. Takes 24 bytes per key meanwhile.
void ForEachInOrder(const KeyMap& keys, const std::function<void(Entry)>& visit);

}  // namespace epochal::state
