#include "schema/form.h"

#include <bit>
#include <deque>

#include <capnp/schema.h>

#include "base/errors.h"
#include "base/text.h"
#include "epochal/limits.h"
#include "schema/suggest.h"

namespace epochal::schema {
namespace {

static_assert(std::endian::native == std::endian::little, "stored bytes are used in place");

using Field = capnp::StructSchema::Field;
using Type = capnp::schema::Type;

// The ids of the annotations in operations.capnp.
constexpr uint64_t kLevel = 0xa1c0e5d27b3f4901;
constexpr uint64_t kRequired = 0xa1c0e5d27b3f4902;
constexpr uint64_t kFreeText = 0xa1c0e5d27b3f4903;
constexpr uint64_t kMap = 0xa1c0e5d27b3f4904;
constexpr uint64_t kPresence = 0xa1c0e5d27b3f4905;
constexpr uint64_t kMin = 0xa1c0e5d27b3f4906;

std::optional<capnp::schema::Value::Reader> Annotation(Field field, uint64_t id) {
  for (const auto annotation : field.getProto().getAnnotations()) {
    if (annotation.getId() == id) return annotation.getValue();
  }
  return std::nullopt;
}

int LevelOf(Field field) {
  const auto level = Annotation(field, kLevel);
  return level ? level->getUint8() : 1;
}

class Catalog {
 public:
  Catalog() {
    const capnp::StructSchema operation = capnp::Schema::from<wire::Operation>();
    for (const Field field : operation.getUnionFields()) {
      if (field.getType().isVoid()) continue;
      const auto proto = field.getProto();
      operations_.push_back({ViewOf(proto.getName()),
                             static_cast<wire::Operation::Which>(proto.getDiscriminantValue()),
                             LevelOf(field), Describe(field.getType().asStruct())});
    }
  }

  std::span<const OperationForm> operations() const { return operations_; }

 private:
  Form* Describe(capnp::StructSchema schema) {
    Form& form = forms_.emplace_back();
    form.data_words = schema.getProto().getStruct().getDataWordCount();
    form.pointers = schema.getProto().getStruct().getPointerCount();
    form.known_bits.resize(form.data_words * sizeof(uint64_t));
    for (const Field field : schema.getFields()) {
      const Member& member = form.members.emplace_back(Describe(field));
      for (uint32_t i = 0; i < member.bits; ++i) {
        const uint32_t bit = member.offset * member.bits + i;
        form.known_bits[bit / 8] |= 1U << (bit % 8);
      }
    }
    return &form;
  }

  Member Describe(Field field) {
    Member member;
    member.name = ViewOf(field.getProto().getName());
    member.level = LevelOf(field);
    member.required = Annotation(field, kRequired).has_value();
    member.presence = Annotation(field, kPresence).has_value();
    if (const auto min = Annotation(field, kMin)) member.min = min->getUint64();
    member.offset = field.getProto().getSlot().getOffset();
    DescribeType(field, member);
    return member;
  }

  void DescribeType(Field field, Member& member) {
    const capnp::Type type = field.getType();
    const auto initial = field.getProto().getSlot().getDefaultValue();
    const auto scalar = [&member](Kind kind, uint32_t bits, uint64_t max, uint64_t default_value) {
      member.kind = kind;
      member.bits = bits;
      member.max = max;
      member.default_value = default_value;
    };
    switch (type.which()) {
      case Type::BOOL:
        return scalar(Kind::kBool, 1, 1, initial.getBool() ? 1 : 0);
      case Type::UINT32:
        return scalar(Kind::kNumber, 32, kMaxCount, initial.getUint32());
      case Type::UINT64:
        return scalar(Kind::kNumber, 64, kMaxNumber, initial.getUint64());
      case Type::ENUM:
        for (const auto choice : type.asEnum().getEnumerants()) {
          member.choices.push_back(ViewOf(choice.getProto().getName()));
        }
        return scalar(Kind::kEnum, 16, member.choices.size() - 1, initial.getEnum());
      case Type::TEXT:
        member.kind = Annotation(field, kFreeText) ? Kind::kFreeText : Kind::kName;
        return;
      case Type::LIST:
        return DescribeList(field, member);
      default:
        return DescribeStruct(type.asStruct(), member);
    }
  }

  void DescribeList(Field field, Member& member) {
    const capnp::Type element = field.getType().asList().getElementType();
    if (Annotation(field, kMap)) {
      member.kind = Kind::kMap;
      member.form = Describe(element.asStruct());
    } else {
      member.kind = element.isText() ? Kind::kNames : Kind::kOperations;
    }
  }

  void DescribeStruct(capnp::StructSchema schema, Member& member) {
    if (schema == capnp::Schema::from<wire::Records>()) {
      member.kind = Kind::kRecords;
      return;
    }
    Form* form = Describe(schema);
    const bool optional = form->members.size() == 1 && form->members[0].name == "value";
    if (optional) form->members[0].min = member.min;
    member.kind = optional ? Kind::kOptional : Kind::kStruct;
    if (schema == capnp::Schema::from<wire::Numeric>()) member.kind = Kind::kNumeric;
    member.form = form;
  }

  std::deque<Form> forms_;  // A deque, because members point into it.
  std::vector<OperationForm> operations_;
};

}  // namespace

uint64_t Member::Scalar(capnp::AnyStruct::Reader from) const {
  const auto data = from.getDataSection();
  const size_t byte = size_t{offset} * bits / 8;
  uint64_t stored = 0;
  if (byte < data.size()) {  // The canonical form drops words of zeros at the end.
    std::memcpy(&stored, &data[byte], (bits + 7) / 8);
    if (bits == 1) stored = stored >> (offset % 8) & 1;
  }
  return stored ^ default_value;
}

void Member::SetScalar(capnp::AnyStruct::Builder to, uint64_t value) const {
  capnp::byte* byte = &to.getDataSection()[size_t{offset} * bits / 8];
  const uint64_t stored = value ^ default_value;
  if (bits == 1) {
    *byte |= stored << (offset % 8);
  } else {
    std::memcpy(byte, &stored, bits / 8);
  }
}

capnp::AnyPointer::Reader Member::Pointer(capnp::AnyStruct::Reader from) const {
  const auto pointers = from.getPointerSection();
  return offset < pointers.size() ? pointers[offset] : capnp::AnyPointer::Reader();
}

std::string_view Member::Text(capnp::AnyStruct::Reader from) const {
  return ViewOf(Pointer(from).getAs<capnp::Text>());
}

capnp::List<capnp::AnyStruct>::Reader Member::Entries(capnp::AnyStruct::Reader from) const {
  const auto list = Pointer(from).getAs<capnp::AnyList>();
  KJ_REQUIRE(list.size() == 0 || list.getElementSize() == capnp::ElementSize::INLINE_COMPOSITE,
             "not a list of entries");
  return list.as<capnp::List<capnp::AnyStruct>>();
}

capnp::List<capnp::Text>::Reader Member::Names(capnp::AnyStruct::Reader from) const {
  const auto list = Pointer(from).getAs<capnp::AnyList>();
  KJ_REQUIRE(list.size() == 0 || list.getElementSize() == capnp::ElementSize::POINTER,
             "not a list of names");
  return Pointer(from).getAs<capnp::List<capnp::Text>>();
}

capnp::AnyStruct::Reader Member::Nested(capnp::AnyStruct::Reader from) const {
  return Pointer(from).getAs<capnp::AnyStruct>();
}

capnp::AnyStruct::Builder Member::InitNested(capnp::AnyStruct::Builder to) const {
  return to.getPointerSection()[offset].initAsAnyStruct(form->data_words, form->pointers);
}

bool Member::IsDefault(capnp::AnyStruct::Reader from) const {
  return bits == 0 ? Pointer(from).isNull() : Scalar(from) == default_value;
}

std::span<const OperationForm> OperationForms() {
  // Never destroyed: a host may still commit while its statics are torn down.
  static const Catalog* const catalog = new Catalog;
  return catalog->operations();
}

const OperationForm* FormOf(wire::Operation::Which which) {
  const auto forms = OperationForms();
  const size_t at = static_cast<size_t>(which) - 1;  // INVALID has no form.
  return at < forms.size() ? &forms[at] : nullptr;
}

absl::StatusOr<const OperationForm*> FindOperationForm(std::string_view name) {
  for (const OperationForm& form : OperationForms()) {
    if (form.name == name) return &form;
  }
  std::vector<std::string_view> known;
  for (const OperationForm& form : OperationForms()) known.push_back(form.name);
  return Fail(Error::kInvalid, "unknown operation {} (the nearest is {})", Quote(name),
              Quote(Nearest(name, known)));
}

const Member* FindMember(const Form& form, std::string_view name) {
  for (const Member& member : form.members) {
    if (member.name == name) return &member;
  }
  return nullptr;
}

// All members of the union share the first pointer, and the first 16 bits say which is set.
capnp::AnyStruct::Reader BodyOf(wire::Operation::Reader operation) {
  const auto pointers = capnp::AnyStruct::Reader(operation).getPointerSection();
  return pointers.size() == 0 ? capnp::AnyStruct::Reader() : pointers[0].getAs<capnp::AnyStruct>();
}

capnp::AnyStruct::Builder InitBody(const OperationForm& form, wire::Operation::Builder operation) {
  capnp::AnyStruct::Builder root(kj::mv(operation));
  std::memcpy(root.getDataSection().begin(), &form.which, sizeof(form.which));
  return root.getPointerSection()[0].initAsAnyStruct(form.form->data_words, form.form->pointers);
}

}  // namespace epochal::schema
