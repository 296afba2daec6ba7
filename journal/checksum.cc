#include "journal/checksum.h"

#ifdef EPOCHAL_XXH_DISPATCH
#include <xxh_x86dispatch.h>  // Redirects the call below.
#else
#include <xxhash.h>
#endif

namespace epochal::journal {

uint64_t Checksum(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace epochal::journal
