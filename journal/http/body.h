#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

namespace epochal::http {

// Bytes to be sent, which need not be in memory all at once. Copies and slices share their parts,
// so only one thread at a time may read any of them.
class Body {
 public:
  // `bytes` returns the same `size` bytes each time. They last until it, or another part's, is
  // called again. It may throw.
  struct Part {
    uint64_t size = 0;
    std::function<std::string_view()> bytes;
  };

  Body() = default;
  explicit Body(std::vector<Part> parts);

  // These bytes must outlive the body.
  // NOLINTBEGIN(google-explicit-constructor): they will do wherever a Body is wanted.
  Body(std::string_view bytes) : Body(std::vector{bytes}) {}
  Body(const std::vector<std::string_view>& pieces);
  // NOLINTEND(google-explicit-constructor)

  uint64_t size() const { return end_ - begin_; }
  Body Slice(uint64_t offset, uint64_t most_bytes) const;

  // Some of the bytes from `offset` on, which is below size(). They last until the next call.
  std::string_view At(uint64_t offset) const;

 private:
  struct Parts {
    std::vector<Part> parts;
    std::vector<uint64_t> ends;
    size_t current = SIZE_MAX;  // The part whose bytes are at hand.
    std::string_view bytes;
  };

  std::shared_ptr<Parts> shared_;
  uint64_t begin_ = 0;
  uint64_t end_ = 0;
};

}  // namespace epochal::http
