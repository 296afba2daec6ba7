#include "tools/json/write/writer.h"

#include <utility>

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include "base/text.h"

namespace epochal::json {
namespace {

template <typename Integer>
void AppendInteger(Integer number, std::string& out) {
  const fmt::format_int digits(number);
  out.append(digits.data(), digits.size());
}

void Append(const ValueView& value, std::string& out) {
  if (const auto* integer = std::get_if<int64_t>(&value)) {
    AppendInteger(*integer, out);
  } else if (const auto* number = std::get_if<double>(&value)) {
    const std::string digits = fmt::format("{}", *number);
    out += digits;
    if (digits.find_first_of(".e") == std::string::npos) out += ".0";
  } else {
    AppendQuoted(std::get<std::string_view>(value), out);
  }
}

}  // namespace

Writer& Writer::Name(std::string_view name) {
  Text(name);
  output_.text() += ':';
  first_ = true;
  return *this;
}

void Writer::Members(std::string_view members) {
  if (!members.empty()) Next() += members;
}

void Writer::Null() { Next() += "null"; }
void Writer::Bool(bool value) { Next() += value ? "true" : "false"; }
void Writer::Text(std::string_view text) { AppendQuoted(text, Next()); }
void Writer::Hash(uint64_t hash) { Text(fmt::format("{:016x}", hash)); }
void Writer::Number(uint64_t number) { AppendInteger(number, Next()); }
void Writer::Comparison(const ValueView& value) { Append(value, Next()); }

void Writer::KeyMember(std::string_view key) {
  if (IsUtf8(key)) return Name("key").Text(key);
  Name("keyHex").Text(absl::BytesToHexString({key.data(), key.size()}));
}

std::string& Writer::Next() {
  output_.FlushIfFull();
  if (!std::exchange(first_, false)) output_.text() += ',';
  return output_.text();
}

void Writer::Open(char bracket) {
  Next() += bracket;
  first_ = true;
}

void Writer::Close(char bracket) {
  output_.text() += bracket;
  first_ = false;
}

std::string Format(const ValueView& value) {
  std::string text;
  Append(value, text);
  return text;
}

}  // namespace epochal::json
