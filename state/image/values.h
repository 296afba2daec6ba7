// A state as a sorted list of keys and values, which is what an image stores.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include <absl/status/statusor.h>

#include "state/state.h"

namespace epochal::state {

struct ImageValue {
  uint64_t checksum = 0;       // XXH3 of the body.
  std::string_view body;       // An ImageEntry in canonical form, or a page.
  const Page* page = nullptr;  // Set if the body is a page.
};

// A page that is made only when it is wanted. `make` may be called for as long as the state lives,
// by one thread at a time, and may throw ReadFailure.
struct LazyPage {
  size_t size = 0;  // Of its bytes().
  std::function<Cow<Page>()> make;
};

// Is given an image's values in the order of their keys.
class ImageSink {
 public:
  virtual ~ImageSink() = default;
  virtual absl::Status Put(std::string_view key, ImageValue value) = 0;
  virtual absl::Status PutLazily(std::string_view key, const LazyPage& page);  // Makes it at once.
};

enum class KeysAs {
  kPages,   // As in image format 1, and in a bundle.
  kPieces,  // Where a partition has any. Such a partition must have nothing unsaved.
};

// Stops at the sink's first error. Leaves out the index and the level, which belong to the image's
// header. May throw Damage or ReadFailure.
absl::Status SaveState(const State& state, KeysAs form, ImageSink& sink);

// Yields the next value as it is stored, the checksum and then the body, or nothing at the end.
using ImageCursor = std::function<std::optional<std::string_view>()>;

// Gives access to a piece of a run, and reads none of it. Returns null if the run is unknown.
using PieceOpener =
    std::function<std::shared_ptr<const StoredPiece>(RunName run, Extent directory)>;

// Rebuilds a state from any bytes, or fails with kDamaged. Pages are neither read nor copied: they
// stay where the cursor showed them, in `source`.
absl::StatusOr<State> LoadState(const ImageCursor& next,
                                const std::shared_ptr<const PageSource>& source,
                                const PieceOpener& open_piece = {});

}  // namespace epochal::state
