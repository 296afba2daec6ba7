#include "state/cow/name.h"

#include <new>

namespace epochal::state {

Name::Name(std::string_view text) {
  if (text.empty()) return;
  head_ = new (::operator new(sizeof(Head) + text.size())) Head{static_cast<uint32_t>(text.size())};
  text.copy(reinterpret_cast<char*>(head_ + 1), text.size());
}

void Name::Release(Head* head) {
  if (head->owners.fetch_sub(1, std::memory_order_acq_rel) == 1) ::operator delete(head);
}

}  // namespace epochal::state
