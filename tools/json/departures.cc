#include "tools/json/departures.h"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include <simdjson.h>

#include "base/errors.h"
#include "tools/json/write/writer.h"

namespace epochal::json {
namespace {

// Uses simdjson's DOM rather than json::Node, because a dump has millions of values.
using simdjson::dom::element;

// Describes a value briefly: a scalar in full, a list by its length, an object by its type.
std::string Brief(element value) {
  if (value.is_object()) return "an object";
  if (!value.is_array()) return simdjson::minify(value);
  const simdjson::dom::array list = value;
  return fmt::format("a list of {}", std::distance(list.begin(), list.end()));
}

// Returns the key that identifies an entry in a list of keys.
std::optional<std::string> KeyIn(element entry) {
  std::string_view key;
  if (entry["keyHex"].get(key) == simdjson::SUCCESS) return fmt::format("0x{}", key);
  if (entry["key"].get(key) != simdjson::SUCCESS) return std::nullopt;
  return Format(key);
}

class Comparison {
 public:
  std::vector<std::string> Run(simdjson::dom::object expected, simdjson::dom::object actual) && {
    Members(expected, actual);
    return std::move(found_);
  }

 private:
  // Compares the values at the current path extended by `step`.
  void Visit(std::string_view step, element expected, std::optional<element> actual) {
    path_ += step;
    if (actual) {
      Values(expected, *actual);
    } else {
      found_.push_back(path_ + " is gone");
    }
    path_.resize(path_.size() - step.size());
  }

  void Values(element expected, element actual) {
    if (expected.is_object() && actual.is_object()) return Members(expected, actual);
    const bool lists = expected.is_array() && actual.is_array();
    if (lists && Keys(expected, actual)) return;
    const std::string was = Brief(expected);
    const std::string is = Brief(actual);
    if (was != is) {
      found_.push_back(fmt::format("{} was {} and is {}", path_, was, is));
    } else if (lists) {
      Elements(expected, actual);
    }
  }

  void Members(simdjson::dom::object expected, simdjson::dom::object actual) {
    std::unordered_map<std::string_view, std::optional<element>> members;
    for (const auto member : actual) members[member.key] = member.value;
    for (const auto member : expected) {
      Visit(fmt::format("{}{}", path_.empty() ? "" : ".", member.key), member.value,
            members[member.key]);
    }
  }

  // The two lists must have the same length.
  void Elements(simdjson::dom::array expected, simdjson::dom::array actual) {
    auto twin = actual.begin();
    size_t at = 0;
    for (const element each : expected) Visit(fmt::format("[{}]", at++), each, *twin++);
  }

  // Returns false unless these are lists of keys, which are matched by name.
  bool Keys(simdjson::dom::array expected, simdjson::dom::array actual) {
    if (expected.begin() == expected.end() || !KeyIn(*expected.begin())) return false;
    std::unordered_map<std::string, std::pair<size_t, element>> unmatched;  // With their positions.
    size_t count = 0;
    for (const element entry : actual) unmatched[KeyIn(entry).value_or("?")] = {count++, entry};
    const bool repeats = unmatched.size() != count;
    std::vector<size_t> places;
    for (const element entry : expected) {
      const std::string key = KeyIn(entry).value_or("?");
      const auto twin = unmatched.extract(key);
      if (twin) places.push_back(twin.mapped().first);
      Visit(fmt::format("[{}]", key), entry,
            twin ? std::optional(twin.mapped().second) : std::nullopt);
    }
    for (const element entry : actual) {
      const std::string key = KeyIn(entry).value_or("?");
      if (unmatched.contains(key)) found_.push_back(fmt::format("{}[{}] is new", path_, key));
    }
    if (repeats || !std::is_sorted(places.begin(), places.end()))
      found_.push_back(path_ + " has another order, or repeats a key");
    return true;
  }

  std::string path_;
  std::vector<std::string> found_;
};

absl::StatusOr<simdjson::dom::object> ParseObject(std::string_view text,
                                                  simdjson::dom::document& document) {
  simdjson::dom::parser parser;
  simdjson::dom::object root;
  const simdjson::error_code error =
      parser.parse_into_document(document, text.data(), text.size()).get(root);
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  if (error == simdjson::CAPACITY) return Fail(Error::kLimit, "a dump can be compared up to 4 GiB");
  if (error == simdjson::SUCCESS && root.size() > 0) return root;
  return Fail(Error::kInvalid, "it is empty, cut short or no JSON object; take it from a copy");
}

}  // namespace

absl::StatusOr<std::vector<std::string>> Departures(std::string_view expected,
                                                    std::string_view actual) {
  if (expected == actual) return std::vector<std::string>();  // Skips the parsing.
  simdjson::dom::document before;
  simdjson::dom::document now;
  ASSIGN_OR_RETURN(const simdjson::dom::object was, ParseObject(expected, before));
  ASSIGN_OR_RETURN(const simdjson::dom::object is, ParseObject(actual, now));
  return Comparison().Run(was, is);
}

}  // namespace epochal::json
