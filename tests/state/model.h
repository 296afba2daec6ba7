// The rules of docs/guide/views.md and docs/guide/upserts.md in the plainest code, sharing none
// with the product. It keeps only the keys, and works out digests and valid docs when it is asked.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include <absl/status/statusor.h>
#include <nlohmann/json.hpp>

#include "epochal/results.h"

namespace epochal::test {

using Json = nlohmann::json;

// Thrown with the error's name.
struct Refusal {
  std::string error;
};

inline void Demand(bool condition, const char* error) {
  if (!condition) throw Refusal{error};
}

// Applies a setAttributes to its owner's attributes.
void SetAttributes(Json& attributes, const Json& op);

// A view is kept as its dump, and a base change looks at every partition of every view.
class ModelViews {
 public:
  // Returns the result's members.
  Json Apply(const Json& op, uint64_t index, int level);
  Json Dump(int level) const;

  // model_stacks.cc: what level 4 adds for views on views. Each change is a baseChange that the
  // operation implies, with `event` for its reason.
  static std::optional<Json> ImpliedChange(const Json& before, const Json& after, const Json& op);
  static bool IsBaseView(const Json& views, const std::string& mv, const std::string& table);
  static void MarkUsable(Json& views, int level);

 private:
  Json views_ = Json::object();
};

class ModelTables {
 public:
  // Returns the result's members.
  Json Apply(const Json& given, uint64_t index, int level);
  Json Dump() const;

  static Json LifecycleDefaults();

  // An outgoing copy goes by its name with this in front.
  static constexpr char kOutgoing = '~';

  struct Row {
    std::string segment;
    uint64_t doc = 0;
    Json value;
    bool deleted = false;
  };
  struct Segment {
    std::string state;
    uint64_t sequence = 0;
    uint64_t docs = 0;
    uint64_t start_offset = 0;
    uint64_t offset = 0;
    std::string next{};
    std::vector<Row> expired{};
    Json attributes = Json::object();

    bool is_mutable() const { return state == "consuming" || state == "committing"; }
  };
  struct Partition {
    std::map<std::string, Row> keys;
    std::map<std::string, Row> previous;
    std::map<std::string, Segment> segments;
    Json watermark;
    Json sealed_watermark;
    Json sealed_offset;
    uint64_t out_of_order = 0;
    uint64_t reverted = 0;
    uint64_t inconsistent = 0;
    Json reports = Json::array();
  };
  struct Table {
    Json config;
    std::string health = "healthy";
    Json failed_segment;
    Json attributes = Json::object();
    std::map<uint64_t, Partition> partitions;
  };

  // model_dump.cc
  static Json Digest(const Partition& partition);
  static Json Report(const Partition& partition, uint64_t index);

 private:
  std::map<std::string, Table> tables_;
};

class Model {
 public:
  // The answer to a well-formed operation: its result, or {"error": name}.
  Json Apply(const Json& op);

  // Without the stateHash.
  Json Dump() const;

 private:
  Json Step(const Json& op);

  uint64_t index_ = 0;
  int level_ = 1;
  ModelViews views_;
  ModelTables tables_;
};

// The product's answer, in the form of the model's.
Json AnswerOf(const absl::StatusOr<Result>& answer);

}  // namespace epochal::test
