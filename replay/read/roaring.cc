#include "epochal/roaring.h"

#include <roaring/roaring.h>

#include <memory>

namespace epochal {

std::string ToRoaring(std::span<const uint32_t> docs) {
  const std::unique_ptr<roaring_bitmap_t, decltype(&roaring_bitmap_free)> bitmap(
      roaring_bitmap_of_ptr(docs.size(), docs.data()), roaring_bitmap_free);
  roaring_bitmap_run_optimize(bitmap.get());
  std::string bytes(roaring_bitmap_portable_size_in_bytes(bitmap.get()), '\0');
  roaring_bitmap_portable_serialize(bitmap.get(), bytes.data());
  return bytes;
}

}  // namespace epochal
