#include "schema/encode.h"

#include <utility>

#include "base/boundaries.h"
#include "schema/check.h"
#include "schema/record_batch.h"
#include "schema/setters.h"

namespace epochal::schema {
namespace {

// The faults of a typed operation that Check could not find in its bytes.
template <typename Op>
absl::Status CheckTyped(const Op& op, wire::Operation::Reader encoded) {
  if constexpr (requires { op.records; }) {
    return At(FormOf(encoded.which())->name, RecordEncoder::Check(op.records));
  } else {
    return absl::OkStatus();
  }
}

absl::Status CheckEachTyped(const Atomic& op, wire::Atomic::Reader encoded) {
  for (unsigned place = 0; place < op.operations.size(); ++place) {
    const absl::Status status = std::visit(
        [&](const auto& inner) { return CheckTyped(inner, encoded.getOperations()[place]); },
        op.operations[place]);
    if (!status.ok()) return InAtomic(place, status);
  }
  return absl::OkStatus();
}

template <typename Op>
absl::StatusOr<Encoded> EncodeAs(const void* operation) {
  const Op& op = *static_cast<const Op*>(operation);
  Draft draft;
  if constexpr (std::is_same_v<Op, Atomic>) {
    RETURN_IF_ERROR(At("atomic", CheckAtomicSize(op.operations.size())));
    Set(op, draft.root());
    RETURN_IF_ERROR(At("atomic", CheckEachTyped(op, draft.root().getAtomic())));
  } else {
    Set(op, draft.root());
    RETURN_IF_ERROR(CheckTyped(op, draft.root()));
  }
  return draft.Finish();
}

// Leaves out `parallel` at its default, which only the other members of the operation can tell.
void OmitDefaultParallel(Root root) {
  if (!root.isCreateTable()) return;
  auto op = root.getCreateTable();
  if (op.hasParallel() && op.getParallel().getValue() == DefaultParallel(op)) op.disownParallel();
}

template <size_t... kAlternatives>
constexpr auto Encoders(std::index_sequence<kAlternatives...> /*all*/) {
  return std::array{&EncodeAs<std::variant_alternative_t<kAlternatives, Operation>>...};
}

}  // namespace

absl::StatusOr<Encoded> Draft::Finish() {
  OmitDefaultParallel(root());
  if (root().isAtomic()) {
    for (const Root inner : root().getAtomic().getOperations()) OmitDefaultParallel(inner);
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

Words BatchEncoder::Encode(const AddRecords& op, size_t data_bytes) {
  constexpr size_t kFixedWords = 64;
  const size_t words =
      kFixedWords + (op.table.size() + op.segment.size() + data_bytes) / sizeof(capnp::word);
  const auto zeroed = [words](std::vector<uint64_t>& memory) {
    memory.assign(words, 0);
    return kj::arrayPtr(reinterpret_cast<capnp::word*>(memory.data()), words);
  };
  capnp::FlatMessageBuilder draft(zeroed(draft_));
  const Root root = draft.getRoot<wire::Operation>();
  Set(op, root);
  capnp::FlatMessageBuilder canonical(zeroed(canonical_));
  canonical.getRoot<capnp::AnyPointer>().setCanonicalAs<wire::Operation>(root.asReader());
  return {canonical_.data(), canonical.getSegmentsForOutput()[0].size()};
}

}  // namespace epochal::schema
