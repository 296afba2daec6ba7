#include "journal/run.h"

namespace epochal::journal {

Run::Run(std::span<const std::string_view> records) : records_(records) {
  constexpr size_t kLargeBytes = size_t{2} << 20;
  for (const std::string_view record : records) entry_bytes_ += FrameBuilder::SizeOf(record.size());
  if (entry_bytes_ < kLargeBytes) return;
  for (const std::string_view record : records) {
    if (frames_.empty() || frames_.back().frame_bytes() >= kFullFrameBytes + 2 * kBlockBytes) {
      frames_.emplace_back();
    }
    frames_.back().Add(record);
  }
}

}  // namespace epochal::journal
