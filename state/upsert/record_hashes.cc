#include "state/upsert/record_hashes.h"

#include "state/upsert/hash_functions.h"

namespace epochal::state {

KeyHash HashKey(std::string_view key, uint64_t seed) {
  return CompleteHash(key, PlainHash(key), seed);
}

[[gnu::flatten]] void HashRecords(const schema::RecordBatch& records, uint64_t seed,
                                  std::vector<RecordHash>& hashes) {
  hashes.resize(records.size());
  for (size_t i = 0; i < hashes.size(); ++i) {
    const KeyHash key = HashKey(records.key(i), seed);
    hashes[i] = {key, Contribution(key.plain, records.type(), records.value(i))};
  }
}

}  // namespace epochal::state
