#include "schema/encode.h"

#include <algorithm>
#include <utility>

#include "base/boundaries.h"
#include "schema/check.h"
#include "schema/record_batch.h"
#include "schema/setters.h"

namespace epochal::schema {
namespace {

using schema::Set;

void Set(const Upgrade& op, Root root) { root.initUpgrade().setLevel(std::max(op.level, 0)); }

template <typename Op>
absl::StatusOr<Encoded> EncodeAs(const void* operation) {
  const Op& op = *static_cast<const Op*>(operation);
  Draft draft;
  Set(op, draft.root());
  if constexpr (requires { op.records; }) {
    const absl::Status status = RecordEncoder::Check(op.records);
    if (!status.ok()) return At(FormOf(draft.root().which())->name, status);
  }
  return draft.Finish();
}

template <size_t... kAlternatives>
constexpr auto Encoders(std::index_sequence<kAlternatives...> /*all*/) {
  return std::array{&EncodeAs<std::variant_alternative_t<kAlternatives, Operation>>...};
}

}  // namespace

absl::StatusOr<Encoded> Draft::Finish() {
  if (root().isCreateTable()) {
    auto op = root().getCreateTable();
    if (op.hasParallel() && op.getParallel().getValue() == DefaultParallel(op)) op.disownParallel();
  }
  capnp::AnyStruct::Reader operation = root().asReader();
  // Canonicalizing shrinks a draft less than fourfold, so a larger one is refused without a copy.
  const size_t draft_bytes = operation.totalSize().wordCount * sizeof(capnp::word);
  if (draft_bytes > 4 * kMaxOperationBytes) return TooLarge(draft_bytes);
  const kj::Array<capnp::word> canonical = operation.canonicalize();
  const auto* words = reinterpret_cast<const uint64_t*>(canonical.begin());
  return Encoded(words, words + canonical.size());
}

absl::StatusOr<Encoded> Encode(size_t alternative, const void* operation) {
  static constexpr auto kEncoders =
      Encoders(std::make_index_sequence<std::variant_size_v<Operation>>());
  // Cap'n Proto throws only for a text or list beyond its own limits, far past ours.
  return Decoding(Error::kLimit, [&] { return kEncoders[alternative](operation); });
}

absl::StatusOr<Encoded> Encode(const Operation& operation) {
  return std::visit([&](const auto& op) { return Encode(operation.index(), &op); }, operation);
}

}  // namespace epochal::schema
