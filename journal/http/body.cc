#include "journal/http/body.h"

#include <algorithm>

#include "base/invariant.h"

namespace epochal::http {
namespace {

std::vector<Body::Part> PartsOf(const std::vector<std::string_view>& pieces) {
  std::vector<Body::Part> parts;
  parts.reserve(pieces.size());
  for (const std::string_view piece : pieces)
    parts.push_back({piece.size(), [piece] { return piece; }});
  return parts;
}

}  // namespace

Body::Body(std::vector<Part> parts) : shared_(std::make_shared<Parts>()) {
  for (const Part& part : parts) shared_->ends.push_back(end_ += part.size);
  shared_->parts = std::move(parts);
}

Body::Body(const std::vector<std::string_view>& pieces) : Body(PartsOf(pieces)) {}

Body Body::Slice(uint64_t offset, uint64_t most_bytes) const {
  Body slice = *this;
  slice.begin_ += offset;
  slice.end_ = slice.begin_ + std::min(most_bytes, slice.size());
  return slice;
}

std::string_view Body::At(uint64_t offset) const {
  Parts& all = *shared_;
  offset += begin_;
  const size_t part = std::ranges::upper_bound(all.ends, offset) - all.ends.begin();
  if (part != all.current) {
    all.current = SIZE_MAX;
    all.bytes = all.parts[part].bytes();
    EPOCHAL_CHECK(all.bytes.size() == all.parts[part].size);
    all.current = part;
  }
  return all.bytes.substr(offset - (all.ends[part] - all.bytes.size()), end_ - offset);
}

}  // namespace epochal::http
