#include "tools/json/departures.h"

#include <functional>
#include <map>
#include <optional>

#include <simdjson.h>

#include "base/boundaries.h"
#include "tools/input/spelling.h"
#include "tools/json/write/writer.h"

namespace epochal::json {
namespace {

using Text = std::string_view;

constexpr size_t kMostListed = 10'000;
constexpr const char* kMalformed = "it is empty, cut short or no JSON object; take it from a copy";

bool IsObject(Text value) { return value.starts_with('{') && value.ends_with('}'); }
bool IsList(Text value) { return value.starts_with('[') && value.ends_with(']'); }

// Walks the two texts side by side. The parser sees only names and scalars.
class Comparison {
 public:
  explicit Comparison(const TextPassed& passed) : passed_(passed) {}

  std::vector<std::string> Run(Text expected, Text actual) && {
    if (!IsObject(expected) || !Children(expected, passed_).Next()) throw Damage(kMalformed);
    Values(expected, actual);
    if (count_ > found_.size())
      found_.push_back(fmt::format("and {} more", count_ - found_.size()));
    return std::move(found_);
  }

 private:
  // An entry of a list of keys.
  struct Key {
    std::string bytes;
    std::string shown;
    Text entry;
  };

  void Note(std::string line) {
    if (count_++ < kMostListed) found_.push_back(std::move(line));
  }

  bool Equal(Text a, Text b) const {
    constexpr size_t kStepBytes = size_t{1} << 20;
    if (a.size() != b.size()) return false;
    for (; a.size() > kStepBytes; a.remove_prefix(kStepBytes), b.remove_prefix(kStepBytes)) {
      if (a.substr(0, kStepBytes) != b.substr(0, kStepBytes)) return false;
      if (!passed_) continue;
      passed_(a.substr(0, kStepBytes));
      passed_(b.substr(0, kStepBytes));
    }
    return a == b;
  }

  // Valid until the next call.
  simdjson::dom::element Parse(Text scalar) {
    simdjson::dom::element value;
    const bool nested = scalar.starts_with('{') || scalar.starts_with('[');
    const simdjson::error_code error =
        nested ? simdjson::TAPE_ERROR : parser_.parse(scalar.data(), scalar.size()).get(value);
    if (error == simdjson::MEMALLOC) throw std::bad_alloc();
    if (error != simdjson::SUCCESS) throw Damage(kMalformed);
    return value;
  }

  std::string StringOf(Text scalar) {
    Text text;
    if (Parse(scalar).get(text) != simdjson::SUCCESS) throw Damage(kMalformed);
    return std::string(text);
  }

  template <typename Visit>
  void ForEachMember(Text object, const Visit& visit) {
    Children children(object, passed_);
    while (const std::optional<Text> name = children.Next()) {
      visit(StringOf(*name), children.Next().value_or(""));
    }
  }

  // Describes a value briefly: a scalar in full, a list by its length, an object by its type.
  std::string Brief(Text value) {
    if (IsObject(value)) return "an object";
    if (!IsList(value)) return simdjson::minify(Parse(value));
    size_t length = 0;
    for (Children children(value, passed_); children.Next();) ++length;
    return fmt::format("a list of {}", length);
  }

  // Compares the values at the current path extended by `step`.
  void Visit(Text step, Text expected, std::optional<Text> actual) {
    constexpr size_t kDeepest = 64;
    if (++depth_ > kDeepest) throw Damage(kMalformed);
    path_ += step;
    actual ? Values(expected, *actual) : Note(path_ + " is gone");
    path_.resize(path_.size() - step.size());
    --depth_;
  }

  void Values(Text expected, Text actual) {
    if (Equal(expected, actual)) return;
    if (IsObject(expected) && IsObject(actual)) return Members(expected, actual);
    const bool lists = IsList(expected) && IsList(actual);
    if (lists && Keys(expected, actual)) return;
    const std::string was = Brief(expected);
    const std::string is = Brief(actual);
    if (was != is) {
      Note(fmt::format("{} was {} and is {}", path_, was, is));
    } else if (lists) {
      Elements(expected, actual);
    }
  }

  void Members(Text expected, Text actual) {
    std::map<std::string, std::optional<Text>> members;
    ForEachMember(actual,
                  [&members](const std::string& name, Text value) { members[name] = value; });
    ForEachMember(expected, [&](const std::string& name, Text value) {
      Visit((path_.empty() ? "" : ".") + name, value, members[name]);
    });
  }

  // The two lists must have the same length.
  void Elements(Text expected, Text actual) {
    Children were(expected, passed_);
    Children are(actual, passed_);
    for (size_t at = 0; const std::optional<Text> each = were.Next(); ++at) {
      const std::optional<Text> twin = are.Next();
      if (each != twin) Visit(fmt::format("[{}]", at), *each, twin);
    }
  }

  // Nothing unless it is an entry of a list of keys.
  std::optional<Key> KeyIn(std::optional<Text> entry) {
    std::optional<Key> key;
    if (!entry || !IsObject(*entry)) return key;
    ForEachMember(*entry, [&](const std::string& name, Text value) {
      if (name != "key" && name != "keyHex") return;
      const std::string text = StringOf(value);
      key = name == "key" ? Key{text, Format(Text(text)), *entry}
                          : Key{input::ParseHex(text).value_or(""), "0x" + text, *entry};
    });
    return key;
  }

  using KeySource = std::function<std::optional<Key>()>;

  KeySource KeysIn(Text list) {
    return [this, children = Children(list, passed_)]() mutable -> std::optional<Key> {
      const std::optional<Text> entry = children.Next();
      if (!entry) return std::nullopt;
      return KeyIn(entry).value_or(Key{"", "?", *entry});
    };
  }

  // Matches the keys of two ascending lists. Returns false as soon as the first does not ascend.
  bool MatchKeys(const KeySource& were, const KeySource& are) {
    std::optional<Key> was = were();
    for (std::optional<Key> is = are(); was || is;) {
      const int order = !was ? 1 : !is ? -1 : was->bytes.compare(is->bytes);
      if (order > 0) {
        Note(fmt::format("{}[{}] is new", path_, is->shown));
      } else {
        Visit(fmt::format("[{}]", was->shown), was->entry,
              order == 0 ? std::optional(is->entry) : std::nullopt);
        const std::string before = std::exchange(was, were())->bytes;
        if (was && was->bytes <= before) return false;
      }
      if (order >= 0) is = are();
    }
    return true;
  }

  // Returns false unless these are lists of keys. Only one that was edited needs sorting in memory.
  bool Keys(Text expected, Text actual) {
    if (!KeyIn(Children(expected, passed_).Next())) return false;
    const size_t count = count_;
    if (MatchKeys(KeysIn(expected), KeysIn(actual))) return true;
    count_ = count;
    found_.resize(std::min(count, kMostListed));
    std::map<std::string, Key> sorted;
    const KeySource were = KeysIn(expected);
    while (const std::optional<Key> key = were()) sorted.emplace(key->bytes, *key);
    auto next = sorted.begin();
    MatchKeys([&] { return next == sorted.end() ? std::nullopt : std::optional(next++->second); },
              KeysIn(actual));
    Note(path_ + " has another order, or repeats a key");
    return true;
  }

  const TextPassed& passed_;
  simdjson::dom::parser parser_;
  std::string path_;
  size_t depth_ = 0;
  std::vector<std::string> found_;
  size_t count_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<std::string>> Departures(Text expected, Text actual,
                                                    const TextPassed& passed) {
  return Decoding(Error::kInvalid, [&]() -> absl::StatusOr<std::vector<std::string>> {
    return Comparison(passed).Run(input::Trimmed(expected), input::Trimmed(actual));
  });
}

}  // namespace epochal::json
