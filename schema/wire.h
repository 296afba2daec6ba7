// Small bridges between Cap'n Proto's types and the project's.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <capnp/any.h>
#include <capnp/message.h>
#include <kj/debug.h>

#include "epochal/operations.h"
#include "schema/operations.capnp.h"

namespace epochal::schema {

// An operation in Cap'n Proto's canonical form: one Cap'n Proto segment, with no segment table.
using Encoded = std::vector<uint64_t>;
using Words = std::span<const uint64_t>;

inline std::string_view BytesOf(Words words) {
  return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
}

// `bytes` must be aligned to 8, as the journal's records are.
inline Words WordsOf(std::string_view bytes) {
  return {reinterpret_cast<const uint64_t*>(bytes.data()), bytes.size() / sizeof(uint64_t)};
}

inline std::string_view ViewOf(capnp::Text::Reader text) { return {text.begin(), text.size()}; }

inline std::string_view ViewOf(capnp::Data::Reader data) {
  return {data.asChars().begin(), data.size()};
}

// `text` must be a whole std::string: Cap'n Proto wants the NUL after it.
inline capnp::Text::Reader TextOf(const std::string& text) { return {text.c_str(), text.size()}; }

inline capnp::Data::Reader DataOf(std::string_view bytes) {
  return {reinterpret_cast<const capnp::byte*>(bytes.data()), bytes.size()};
}

inline std::optional<uint64_t> NumberIf(bool present, wire::Number::Reader number) {
  return present ? std::optional(number.getValue()) : std::nullopt;
}

// The memory behind a list of numbers, which must be stored at their width.
template <typename T, typename List>
std::span<const T> SpanOf(List list) {
  capnp::AnyList::Reader any(list);
  if (any.size() == 0) return {};
  constexpr auto kWidth =
      sizeof(T) == 4 ? capnp::ElementSize::FOUR_BYTES : capnp::ElementSize::EIGHT_BYTES;
  KJ_REQUIRE(any.getElementSize() == kWidth, "a list of numbers has the wrong width");
  return {reinterpret_cast<const T*>(any.getRawBytes().begin()), any.size()};
}

// Fills the start of a new list of numbers in one copy.
template <typename List, typename T>
void Fill(List list, const std::vector<T>& numbers) {
  if (numbers.empty()) return;
  std::memcpy(const_cast<T*>(SpanOf<T>(list.asReader()).data()), numbers.data(),
              numbers.size() * sizeof(T));
}

using NameList = capnp::List<capnp::Text>;

// Sorts `names` into their stored order, and removes repeats.
void SortNames(std::vector<std::string_view>& names);

inline void CopyText(std::string_view text, capnp::Text::Builder to) {
  text.copy(to.begin(), to.size());
}

// Copies `names` into a new list, which must have one element for each.
template <typename Range>
void FillNames(NameList::Builder list, const Range& names) {
  unsigned at = 0;
  for (const std::string_view name : names) CopyText(name, list.init(at++, name.size()));
}

// The names in a list, which they point into.
std::vector<std::string_view> ViewsOf(NameList::Reader list);

// Copies a map of names to texts into a new list, which must have one element for each.
template <typename Map>
void FillAttributes(capnp::List<wire::Attribute>::Builder list, const Map& attributes) {
  unsigned at = 0;
  for (const auto& attribute : attributes) {
    const std::string_view name = attribute.first;
    const std::string_view text = attribute.second;
    auto entry = list[at++];
    CopyText(name, entry.initName(name.size()));
    if (!text.empty()) CopyText(text, entry.initValue(text.size()));
  }
}

void SetNumeric(std::variant<int64_t, double> number, wire::Numeric::Builder out);

// What a createTable without the member `parallel` means.
wire::Parallel DefaultParallel(wire::CreateTable::Reader op);

// Parses an entry of confirmRebuild's digests into partition and total. Nothing if it is malformed.
std::optional<std::pair<uint32_t, uint64_t>> DigestEntryOf(wire::PartitionDigest::Reader entry);

Task TaskOf(wire::Task::Reader task);
void SetTask(const Task& task, wire::Task::Builder out);

}  // namespace epochal::schema
