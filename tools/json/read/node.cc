#include "tools/json/read/node.h"

#include <set>
#include <stdexcept>

#include "base/boundaries.h"
#include "base/text.h"
#include "epochal/limits.h"
#include "tools/input/spelling.h"
#include "tools/json/read/diagnosis.h"
#include "tools/json/read/values.h"

namespace epochal::json {

class TreeBuilder {
 public:
  static void Fill(Node& node, simdjson::ondemand::object object, int depth) {
    node.type_ = Node::Type::kObject;
    std::set<std::string_view> names;
    for (simdjson::ondemand::field field : object) {
      const std::string_view name = field.unescaped_key();
      Node& child = node.children_.emplace_back();
      child.name_ = name;
      child.path_ = (node.path_.empty() ? "" : node.path_ + ".") + child.name_;
      if (!names.insert(name).second) child.Refuse("given twice");
      Fill(child, field.value(), depth + 1);
    }
  }

 private:
  static void Fill(Node& node, JsonValue& value, int depth) {
    if (depth > kMaxDepth) node.Refuse("nested too deep");
    const JsonType type = value.type();
    if (type == JsonType::object) return Fill(node, value.get_object(), depth);
    if (type == JsonType::array) {
      node.type_ = Node::Type::kList;
      for (JsonValue element : value.get_array()) {
        Node& child = node.children_.emplace_back();
        child.path_ = fmt::format("{}[{}]", node.path_, node.children_.size() - 1);
        Fill(child, element, depth + 1);
      }
    } else if (type == JsonType::string) {
      node.type_ = Node::Type::kText;
      node.text_ = std::string_view(value.get_string());
    } else if (!IsNull(value)) {
      node.type_ = type == JsonType::boolean ? Node::Type::kBool : Node::Type::kNumber;
      node.text_ = TokenOf(value);
      if (type == JsonType::boolean && !ReadBool(value).ok()) node.Refuse("is no JSON value");
    }
  }
};

const Node* Node::Find(std::string_view name) const {
  for (const Node& member : Members()) {
    if (member.name_ == name) return member.type_ == Type::kNull ? nullptr : &member;
  }
  return nullptr;
}

const Node& Node::operator[](std::string_view name) const {
  if (const Node* member = Find(name)) return *member;
  Refuse(fmt::format("the member {} is missing", Quote(name)));
}

const std::vector<Node>& Node::Members() const {
  Expect(Type::kObject, "an object");
  return children_;
}

const std::vector<Node>& Node::Elements() const {
  Expect(Type::kList, "a list");
  return children_;
}

bool Node::Bool() const {
  Expect(Type::kBool, "true or false");
  return text_ == "true";
}

const std::string& Node::Text() const {
  Expect(Type::kText, "a string");
  return text_;
}

size_t Node::Choice(std::span<const std::string_view> choices) const {
  const absl::StatusOr<size_t> choice = input::FindChoice(Text(), choices);
  if (!choice.ok()) Refuse(MessageOf(choice.status()));
  return *choice;
}

std::string Node::Json() const { return type_ == Type::kText ? JsonString(text_) : text_; }

const std::string& Node::IntegerText() const {
  if (input::ParseDigits(std::string_view(text_).substr(text_.starts_with('-') ? 1 : 0))) {
    return text_;
  }
  Refuse(text_.empty() ? "expected a whole number"
                       : "expected a whole number, not " + Quote(text_));
}

uint64_t Node::Number() const {
  const uint64_t number = input::ParseDigits(IntegerText()).value_or(UINT64_MAX);
  if (number > kMaxNumber) Refuse(fmt::format("{} is not from 0 to 2^62", text_));
  return number;
}

void Node::Refuse(std::string_view why) const {
  throw std::runtime_error(path_.empty() ? std::string(why) : fmt::format("{}: {}", path_, why));
}

void Node::Expect(Type type, std::string_view what) const {
  if (type_ != type) Refuse(fmt::format("expected {}", what));
}

absl::Status ReadTree(std::string_view text, const std::function<void(const Node&)>& read) {
  return Decoding(Error::kInvalid, [&] {
    Node root;
    try {
      const simdjson::padded_string padded(text);
      if (padded.data() == nullptr) throw std::bad_alloc();
      simdjson::ondemand::parser parser;
      simdjson::ondemand::document document = Iterate(parser, {padded.data(), padded.size()});
      TreeBuilder::Fill(root, document.get_object(), 1);
      CheckEnded(document);
    } catch (const simdjson::simdjson_error& error) {
      return Diagnose(text, Malformed(error.error()));
    }
    read(root);
    return absl::OkStatus();
  });
}

}  // namespace epochal::json
