#include "state/cow/name.h"

namespace epochal::state {

Name::Name(std::string_view text) {
  if (text.empty()) return;
  head_ = Counted(new (text) Head{static_cast<uint32_t>(text.size())});
  text.copy(reinterpret_cast<char*>(head_.get() + 1), text.size());
}

}  // namespace epochal::state
