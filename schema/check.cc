#include "schema/check.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/boundaries.h"
#include "base/text.h"
#include "epochal/limits.h"
#include "schema/combinations.h"

namespace epochal::schema {
namespace {

using Struct = capnp::AnyStruct::Reader;

bool HasUnknownMembers(const Form& form, Struct from) {
  const auto data = from.getDataSection();
  if (data.size() > form.known_bits.size()) return true;
  for (size_t i = 0; i < data.size(); ++i) {
    if ((data[i] & ~form.known_bits[i]) != 0) return true;
  }
  return from.getPointerSection().size() > form.pointers;
}

absl::Status CheckUtf8(std::string_view text) {
  return IsUtf8(text) ? absl::OkStatus() : Fail(Error::kInvalid, "not UTF-8");
}

absl::Status CheckText(const Member& member, std::string_view text) {
  if (member.kind != Kind::kFreeText) return CheckName(text);
  RETURN_IF_ERROR(CheckTextSize(text.size()));
  return CheckUtf8(text);
}

// Checks a name in a list or a map, which must sort after `previous`. Then updates `previous`.
absl::Status CheckNext(const Member& member, std::string_view name, std::string_view& previous) {
  if (absl::Status status = CheckText(member, name); !status.ok()) return status;
  if (name <= previous) {
    return Fail(Error::kInvalid, "{}", name == previous ? "given twice" : "out of order");
  }
  previous = name;
  return absl::OkStatus();
}

absl::Status CheckNames(const Member& member, Struct from) {
  std::string_view previous;
  for (const auto name : member.Names(from)) {
    const absl::Status status = CheckNext(member, ViewOf(name), previous);
    if (!status.ok()) return InMember(Quote(ViewOf(name)), status);
  }
  return absl::OkStatus();
}

absl::Status CheckNumeric(wire::Numeric::Reader number) {
  if (number.getType() == wire::ComparisonType::LONG) return absl::OkStatus();
  if (number.getType() != wire::ComparisonType::DOUBLE)
    return Fail(Error::kTooNew, "a type is unknown");
  const auto real = std::bit_cast<double>(number.getBits());
  if (std::isfinite(real) && (real != 0 || !std::signbit(real))) return absl::OkStatus();
  return Fail(Error::kInvalid, "{} is not a finite number", real);
}

absl::Status CheckStruct(const Form& form, Struct from, Checked& checked);
absl::Status CheckValue(const Member& member, Struct from, Checked& checked);

absl::Status CheckMap(const Member& map, Struct from, Checked& checked) {
  const Form& form = *map.form;
  const Member& name_member = form.members[0];
  std::string_view previous;
  for (const Struct entry : map.Entries(from)) {
    if (HasUnknownMembers(form, entry)) return Fail(Error::kTooNew, "a member is unknown");
    const std::string_view name = name_member.Text(entry);
    absl::Status status = CheckNext(name_member, name, previous);
    if (status.ok()) status = CheckValue(form.members[1], entry, checked);
    if (!status.ok()) return InMember(Quote(name), status);
  }
  return absl::OkStatus();
}

absl::Status CheckValue(const Member& member, Struct from, Checked& checked) {
  if (member.bits != 0) return CheckRange(member, member.Scalar(from));
  const capnp::AnyPointer::Reader pointer = member.Pointer(from);
  if (pointer.isNull() && !member.required) return absl::OkStatus();
  if (member.kind == Kind::kName || member.kind == Kind::kFreeText) {
    return CheckText(member, member.Text(from));
  }
  if (member.kind == Kind::kMap) return CheckMap(member, from, checked);
  if (member.kind == Kind::kNames) return CheckNames(member, from);
  const Struct nested = member.Nested(from);
  if (member.kind == Kind::kOptional && !HasUnknownMembers(*member.form, nested)) {
    return CheckValue(member.form->members[0], nested, checked);
  }
  if (member.kind == Kind::kNumeric && !HasUnknownMembers(*member.form, nested)) {
    return CheckNumeric(nested.as<wire::Numeric>());
  }
  return CheckStruct(*member.form, nested, checked);
}

absl::Status CheckOperation(wire::Operation::Reader operation, Checked& checked);

absl::Status CheckInner(const Member& member, Struct from, Checked& atomic) {
  const auto operations = member.Entries(from);
  RETURN_IF_ERROR(CheckAtomicSize(operations.size()));
  atomic.inner.resize(operations.size());
  for (unsigned place = 0; place < operations.size(); ++place) {
    const auto operation = operations[place].as<wire::Operation>();
    absl::Status status = CheckFitsInAtomic(operation.which());
    if (status.ok()) status = CheckOperation(operation, atomic.inner[place]);
    if (!status.ok()) return InAtomic(place, status);
    atomic.level = std::max(atomic.level, atomic.inner[place].level);
  }
  return absl::OkStatus();
}

absl::Status CheckStruct(const Form& form, Struct from, Checked& checked) {
  if (HasUnknownMembers(form, from)) return Fail(Error::kTooNew, "a member is unknown");
  for (const Member& member : form.members) {
    if (member.kind == Kind::kRecords) {
      auto records = RecordBatch::Decode(member.Pointer(from).getAs<wire::Records>());
      if (!records.ok()) return records.status();
      checked.records = *records;
    } else if (member.kind == Kind::kOperations) {
      RETURN_IF_ERROR(CheckInner(member, from, checked));
    } else if (const absl::Status status = CheckValue(member, from, checked); !status.ok()) {
      return InMember(member.name, status);
    }
    if (member.level > checked.level && !member.IsDefault(from)) {
      checked.level = member.level;
      checked.level_member = member.name;
    }
  }
  return absl::OkStatus();
}

absl::Status CheckOperation(wire::Operation::Reader operation, Checked& checked) {
  checked.operation = operation;
  const auto which = operation.which();
  if (which == wire::Operation::INVALID) return Fail(Error::kInvalid, "an empty operation");

  static const Form* const kRoot = new Form{{}, 1, 1, {0xff, 0xff, 0, 0, 0, 0, 0, 0}};
  checked.form = FormOf(which);
  if (checked.form == nullptr || HasUnknownMembers(*kRoot, operation)) {
    return Fail(Error::kTooNew, "operation type {} is unknown", static_cast<int>(which));
  }
  checked.level = checked.form->level;
  absl::Status status = CheckStruct(*checked.form->form, BodyOf(operation), checked);
  if (status.ok()) status = CheckCombination(checked);
  return At(checked.form->name, status);
}

absl::StatusOr<Checked> CheckOrThrow(Words words) {
  const kj::ArrayPtr<const capnp::word> segment(reinterpret_cast<const capnp::word*>(words.data()),
                                                words.size());
  // The canonical form has every object in bounds, in order and reached once. That makes unchecked
  // reads safe, and the work linear in the size.
  if (words.empty() || !capnp::SegmentArrayMessageReader({&segment, 1}).isCanonical()) {
    return Fail(Error::kInvalid, "not an operation in canonical form");
  }
  Checked checked;
  RETURN_IF_ERROR(
      CheckOperation(capnp::readMessageUnchecked<wire::Operation>(segment.begin()), checked));
  return checked;
}

}  // namespace

std::string_view Checked::Name(std::string_view member) const {
  const Member* found = FindMember(*form->form, member);
  return found == nullptr || found->kind != Kind::kName ? "" : found->Text(BodyOf(operation));
}

std::optional<uint32_t> Checked::partition() const {
  const Member* found = FindMember(*form->form, "partition");
  if (found == nullptr) return std::nullopt;
  return found->Scalar(BodyOf(operation));
}

absl::StatusOr<Checked> Check(Words words) {
  if (words.size_bytes() > kMaxOperationBytes) return TooLarge(words.size_bytes());
  return Decoding(Error::kInvalid, [words] { return CheckOrThrow(words); });
}

absl::Status TooLarge(size_t bytes) {
  return Fail(Error::kLimit, "the operation takes at least {} bytes, past the limit of {} MiB",
              bytes, kMaxOperationBytes >> 20);
}

absl::Status CheckName(std::string_view name) {
  if (name.empty()) return Fail(Error::kInvalid, "a name cannot be empty");
  RETURN_IF_ERROR(CheckTextSize(name.size(), kMaxNameBytes));
  return CheckUtf8(name);
}

absl::Status CheckTextSize(size_t bytes, size_t limit) {
  if (bytes <= limit) return absl::OkStatus();
  return Fail(Error::kLimit, "{} bytes are more than the limit of {}", bytes, limit);
}

absl::Status CheckRange(const Member& member, uint64_t number) {
  if (number < member.min) return Fail(Error::kInvalid, "must be at least {}", member.min);
  if (number <= member.max) return absl::OkStatus();
  if (member.kind == Kind::kEnum) return Fail(Error::kTooNew, "choice {} is unknown", number);
  return Fail(Error::kLimit, "more than the limit of {}", member.max);
}

absl::Status CheckAtomicSize(size_t operations) {
  if (operations == 0) return Fail(Error::kInvalid, "operations: give at least one");
  if (operations <= kMaxAtomicOperations) return absl::OkStatus();
  return Fail(Error::kLimit, "operations: {} are more than the limit of {}", operations,
              kMaxAtomicOperations);
}

absl::Status CheckFitsInAtomic(wire::Operation::Which which) {
  using Op = wire::Operation;
  if (which != Op::ATOMIC && which != Op::UPGRADE && which != Op::CONFIRM_REBUILD) {
    return absl::OkStatus();
  }
  return Fail(Error::kInvalid, "{} cannot be inside an atomic; commit it on its own",
              FormOf(which)->name);
}

absl::Status InAtomic(size_t place, const absl::Status& status) {
  return At(fmt::format("operations[{}]", place), status);
}

absl::Status InMember(std::string_view member, const absl::Status& status) {
  // A message that starts with a path, as "task.id: ..." does, gets a longer one.
  const std::string_view message = MessageOf(status);
  size_t space = 0;  // The position of the first space outside quotes.
  for (bool quoted = false; space < message.size() && (quoted || message[space] != ' '); ++space) {
    if (message[space] == '"') quoted = !quoted;
    if (message[space] == '\\') ++space;
  }
  const bool has_path = space < message.size() && space > 0 && message[space - 1] == ':';
  return Fail(ErrorOf(status), "{}{}{}", member, has_path ? "." : ": ", message);
}

}  // namespace epochal::schema
