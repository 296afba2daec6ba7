#pragma once

#include <string_view>

#include <capnp/message.h>

#include "schema/wire.h"

namespace epochal::state {

// Reads an image's value that is a checksum and a Cap'n Proto message. Throws if the checksum does
// not match, as the getters do if the message is malformed.
class StoredMessage {
 public:
  explicit StoredMessage(std::string_view value);

  template <typename Root>
  typename Root::Reader Get() {
    return message_.getRoot<Root>();
  }

 private:
  schema::Encoded words_;  // A copy: LMDB's values may be oddly aligned.
  kj::ArrayPtr<const capnp::word> segment_;
  capnp::SegmentArrayMessageReader message_;
};

}  // namespace epochal::state
