#include "schema/combinations.h"

#include "base/errors.h"
#include "base/text.h"

namespace epochal::schema {
namespace {

absl::Status CheckMembers(wire::InvalidateMv::Reader op) {
  if (!op.hasPartitions() || op.getPartitions().size() > 0) return absl::OkStatus();
  return Fail(Error::kInvalid,
              "partitions: name at least one, or leave the member out to invalidate the view");
}

absl::Status CheckMembers(wire::BeginRefresh::Reader op) {
  const bool named = op.getPartitions().size() > 0;
  if (named == (op.getMode() == wire::Route::PARTITIONS)) return absl::OkStatus();
  return Fail(Error::kInvalid, "partitions: {} in the mode \"partitions\"",
              named ? "they can be named only" : "name at least one");
}

absl::Status CheckMembers(wire::CreateTable::Reader op) {
  return CheckTtls(static_cast<ComparisonType>(op.getComparisonType()), op.getMetadataTtl(),
                   op.getDeletedKeysTtl());
}

absl::Status CheckMembers(wire::ConfirmRebuild::Reader op) {
  if (op.hasDigests() == op.hasForce()) {
    return Fail(Error::kInvalid, "give exactly one of digests and force");
  }
  for (const auto entry : op.getDigests()) {
    if (DigestEntryOf(entry)) continue;
    return Fail(Error::kInvalid, "digests.{}: expected a partition's number and 16 hex digits",
                Quote(ViewOf(entry.getName())));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckCombination(const Checked& checked) {
  const wire::Operation::Reader op = checked.operation;
  if (op.isAddRecords() && checked.records.names_docs()) {
    return Fail(Error::kInvalid,
                "records: a consumed record takes the next doc; leave out \"doc\"");
  }
  if (op.isInvalidateMv()) return CheckMembers(op.getInvalidateMv());
  if (op.isBeginRefresh()) return CheckMembers(op.getBeginRefresh());
  if (op.isCreateTable()) return CheckMembers(op.getCreateTable());
  if (op.isConfirmRebuild()) return CheckMembers(op.getConfirmRebuild());
  return absl::OkStatus();
}

absl::Status CheckTtls(ComparisonType type, uint64_t metadata_ttl, uint64_t deleted_keys_ttl) {
  if (type != ComparisonType::kString || (metadata_ttl == 0 && deleted_keys_ttl == 0)) {
    return absl::OkStatus();
  }
  return Fail(Error::kInvalid, "{}: a TTL needs numeric values, and the table's are strings",
              metadata_ttl != 0 ? "metadataTtl" : "deletedKeysTtl");
}

}  // namespace epochal::schema
