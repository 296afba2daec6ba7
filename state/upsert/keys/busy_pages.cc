#include "state/upsert/keys/busy_pages.h"

#include "state/upsert/keys/page_memory.h"

namespace epochal::state {

void BusyPages::Note(const Prepared& applied, const State& state) noexcept try {
  const Cow<Table>* table = state.tables.Find(applied.checked.Name("table"));
  if (table == nullptr) return;
  const Cow<Partition>* partition =
      (*table)->partitions.Find(applied.checked.partition().value_or(0));
  if (partition == nullptr) return;
  for (const RecordHash& hash : applied.hashes) {
    const Page& page = (*partition)->keys.PageOf(hash.key);
    if (page.shape().capacity == kPageBytes) pages_.insert(&page);
  }
} catch (const std::bad_alloc&) {
  pages_.clear();  // With no memory to count them, there is none to reserve for them.
}

}  // namespace epochal::state
