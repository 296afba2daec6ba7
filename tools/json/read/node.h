// A JSON document as a tree, for small files whose members are looked up by name.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/status/status.h>

namespace epochal::json {

// An accessor throws, with the node's path, if the value is not as expected. ReadTree catches it.
class Node {
 public:
  enum class Type { kNull, kBool, kNumber, kText, kList, kObject };

  Type type() const { return type_; }
  const std::string& name() const { return name_; }  // The member's name in its parent object.

  // Null if the member is absent or null.
  const Node* Find(std::string_view name) const;
  const Node& operator[](std::string_view name) const;
  const std::vector<Node>& Members() const;
  const std::vector<Node>& Elements() const;

  bool Bool() const;
  const std::string& Text() const;
  size_t Choice(std::span<const std::string_view> choices) const;

  // A string, a number or a Bool as JSON.
  std::string Json() const;

  // IntegerText and Number also accept a number in quotes.
  const std::string& IntegerText() const;
  uint64_t Number() const;  // From 0 to kMaxNumber.

  [[noreturn]] void Refuse(std::string_view why) const;

 private:
  friend class TreeBuilder;

  void Expect(Type type, std::string_view what) const;

  Type type_ = Type::kNull;
  std::string name_;
  std::string path_;
  std::string text_;  // A string's content, or another scalar as it was written.
  std::vector<Node> children_;
};

// Parses one object, in which no member is repeated, and has `read` read it.
absl::Status ReadTree(std::string_view text, const std::function<void(const Node&)>& read);

}  // namespace epochal::json
