// A frame as etcd stores it: its header, and then the rest compressed. The gateway takes longer to
// decode a request's bytes than Raft takes to commit them, and the bytes count against the quota.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace epochal::journal::etcd {

std::string Pack(std::string_view frame);

// `packed` must start with a frame header. Returns false unless it unpacks to fill `frame` exactly.
bool Unpack(std::string_view packed, std::span<char> frame);

}  // namespace epochal::journal::etcd
