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

// A name that both of these hold, if there is one. Both are sorted.
template <typename Entries>
std::optional<std::string_view> NameInBoth(Entries map, NameList::Reader names) {
  unsigned at = 0;
  for (const auto entry : map) {
    const std::string_view name = ViewOf(entry.getName());
    while (at < names.size() && ViewOf(names[at]) < name) ++at;
    if (at < names.size() && ViewOf(names[at]) == name) return name;
  }
  return std::nullopt;
}

absl::Status CheckMembers(wire::SyncPartitions::Reader op) {
  if (op.getDrop().size() > 0 && !op.getMerge()) {
    return Fail(Error::kInvalid,
                "drop: it needs merge, without which every partition that is not given goes");
  }
  const auto both = NameInBoth(op.getPartitions(), op.getDrop());
  return both ? Fail(Error::kInvalid, "drop: {} is also among the partitions", Quote(*both))
              : absl::OkStatus();
}

absl::Status CheckMembers(wire::SwapMvs::Reader op) {
  if (op.getMv() != op.getWith()) return absl::OkStatus();
  return Fail(Error::kInvalid, "with: name another view than mv");
}

absl::Status CheckMembers(wire::SetAttributes::Reader op) {
  if (op.hasMv() == op.hasTable()) return Fail(Error::kInvalid, "give exactly one of mv and table");
  if (op.hasSegment() && !op.hasTable()) {
    return Fail(Error::kInvalid, "segment: only a table has segments");
  }
  if (op.getPartition() != 0 && !op.hasSegment()) {
    return Fail(Error::kInvalid,
                "partition: a partition has no attributes; name one of its segments");
  }
  const auto both = NameInBoth(op.getSet(), op.getRemove());
  return both ? Fail(Error::kInvalid, "remove: {} is also in set", Quote(*both)) : absl::OkStatus();
}

template <typename Load>
absl::Status CheckLoad(Load op) {
  if (!op.hasEndOffset() || !op.getMore()) return absl::OkStatus();
  return Fail(Error::kInvalid, "endOffset: give it with the last part, which has no \"more\"");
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
  if (op.isSyncPartitions()) return CheckMembers(op.getSyncPartitions());
  if (op.isSwapMvs()) return CheckMembers(op.getSwapMvs());
  if (op.isSetAttributes()) return CheckMembers(op.getSetAttributes());
  if (op.isAddSegment()) return CheckLoad(op.getAddSegment());
  if (op.isReplaceSegment()) return CheckLoad(op.getReplaceSegment());
  if (op.isContinueSegment()) return CheckLoad(op.getContinueSegment());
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
