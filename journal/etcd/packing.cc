#include "journal/etcd/packing.h"

#include <zstd.h>

#include "journal/format.h"

namespace epochal::journal::etcd {

std::string Pack(std::string_view frame) {
  constexpr int kQuickest = 1;
  const std::string_view body = frame.substr(sizeof(FrameHeader));
  std::string packed(frame.substr(0, sizeof(FrameHeader)));
  const size_t bound = ZSTD_compressBound(body.size());
  packed.resize(sizeof(FrameHeader) + bound);
  const size_t size =
      ZSTD_compress(&packed[sizeof(FrameHeader)], bound, body.data(), body.size(), kQuickest);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  packed.resize(sizeof(FrameHeader) + size);
  return packed;
}

bool Unpack(std::string_view packed, std::span<char> frame) {
  packed.remove_prefix(packed.copy(frame.data(), sizeof(FrameHeader)));
  const std::span<char> body = frame.subspan(sizeof(FrameHeader));
  return ZSTD_decompress(body.data(), body.size(), packed.data(), packed.size()) == body.size();
}

}  // namespace epochal::journal::etcd
