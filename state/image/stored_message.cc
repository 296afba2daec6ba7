#include "state/image/stored_message.h"

#include <stdexcept>

#include <xxhash.h>

#include "state/upsert/keys/entry.h"

namespace epochal::state {
namespace {

constexpr size_t kWord = sizeof(uint64_t);

schema::Encoded VerifiedWords(std::string_view value) {
  if (value.size() < 2 * kWord || value.size() % kWord != 0 ||
      LoadUnaligned<uint64_t>(value.data()) !=
          XXH3_64bits(value.data() + kWord, value.size() - kWord)) {
    throw std::runtime_error("a value does not match its checksum");
  }
  schema::Encoded words(value.size() / kWord - 1);
  std::memcpy(words.data(), value.data() + kWord, value.size() - kWord);
  return words;
}

// The traversal limit counts every read, and loading reads nothing more than a few times.
capnp::ReaderOptions OptionsFor(size_t words) {
  return {.traversalLimitInWords = 4 * words + 1024, .nestingLimit = 16};
}

}  // namespace

StoredMessage::StoredMessage(std::string_view value)
    : words_(VerifiedWords(value)),
      segment_(reinterpret_cast<const capnp::word*>(words_.data()), words_.size()),
      message_({&segment_, 1}, OptionsFor(words_.size())) {}

}  // namespace epochal::state
