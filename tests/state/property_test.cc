// Properties of any sequence of operations. RapidCheck shrinks a failure to a few lines.
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "base/errors.h"
#include "schema/decode.h"
#include "schema/encode.h"
#include "schema/form.h"
#include "state/apply.h"
#include "state/audit.h"
#include "state/state_hash.h"
#include "tests/state/model.h"
#include "tests/support/basics.h"
#include "tests/support/churn.h"
#include "tests/support/generator.h"

namespace epochal::test {
namespace {

using Lines = std::vector<std::string>;

// Each sequence starts with the opening operations, and most then upgrade the store.
void CheckProperty(const std::function<void(const Lines&)>& property) {
  const auto seed_of_operation =
      rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint64_t>()));
  const auto run = [&] {
    Lines lines = OpeningOperations();
    if (const uint64_t choice = *seed_of_operation % 8; choice != 0) {
      for (const std::string& line : UpgradingOperations(choice < 3 ? 3 : kNewestLevel))
        lines.push_back(line);
      // A view can be swapped only with one that it is not stacked with.
      if (choice % 2 == 0) lines.emplace_back(R"({"op":"createMv","mv":"v2","baseTables":["b"]})");
    }
    state::State state;
    for (const std::string& line : lines) Must(ApplyLine(line, state));
    for (const uint64_t seed : *rc::gen::container<std::vector<uint64_t>>(seed_of_operation)) {
      ApplyLine(lines.emplace_back(RandomOperation(seed, state)), state).IgnoreError();
    }
    RC_LOG() << JoinLines(lines);
    property(lines);
  };
  for (const uint64_t seed : Seeds(1)) {
    rc::detail::TestParams parameters;
    parameters.seed = seed;
    parameters.maxSuccess = kSanitized ? 150 : 400;
    parameters.maxSize = 300;
    const auto result = rc::detail::checkTestable(run, rc::detail::TestMetadata(), parameters);
    std::ostringstream report;
    rc::detail::printResultMessage(result, report);
    ASSERT_TRUE(result.is<rc::detail::SuccessResult>())
        << "EPOCHAL_SEED=" << seed << ": " << report.str();
  }
}

TEST(Property, AnswersAndDumpsAreThoseOfThePlainModel) {
  std::set<std::string> accepted;
  std::set<std::string> errors;
  CheckProperty([&](const Lines& lines) {
    state::State state;
    Model model;
    for (const std::string& line : lines) {
      const Json op = Json::parse(line);
      const Json expected = model.Apply(op);
      RC_ASSERT(AnswerOf(ApplyLine(line, state)).dump() == expected.dump());
      Must(state::Audit(state));
      expected.contains("error") ? errors.insert(expected["error"]) : accepted.insert(op["op"]);
    }
    Json dump = Json::parse(Dump(state));
    dump.erase("stateHash");
    RC_ASSERT(Json::diff(model.Dump(), dump).dump() == "[]");
  });
  for (const schema::OperationForm& form : schema::OperationForms()) {
    EXPECT_TRUE(accepted.contains(std::string(form.name))) << "the generator lacks " << form.name;
  }
  EXPECT_EQ(errors, (std::set<std::string>{"exists", "invalid", "level", "notFound", "refused",
                                           "stale", "tableFailed"}));
}

TEST(Property, NothingDependsOnWhereTheEntriesAre) {
  uint64_t seed = 0;
  std::map<std::string, uint64_t> steps;
  CheckProperty([&](const Lines& lines) {
    state::State plain;
    state::State churned;
    churned.key_seed = ++seed;
    Churn churn(seed);
    Model model;
    for (const std::string& line : lines) {
      const absl::StatusOr<Result> result = ApplyLine(line, churned);
      RC_ASSERT(AnswerOf(result).dump() == model.Apply(Json::parse(line)).dump());
      RC_ASSERT(ApplyLine(line, plain).status() == result.status());
      churn.Step(churned);
      Must(state::Audit(churned));
      RC_ASSERT(state::CountsAgree(churned));
      RC_ASSERT(state::StateHash(churned) == state::StateHash(plain));
    }
    RC_ASSERT(Dump(churned) == Dump(plain));
    for (const auto& [kind, count] : churn.counts()) steps[kind] += count;
  });
  for (const char* kind :
       {"abandon", "drain", "evict", "half warm", "keep", "merge", "warm", "whole"})
    EXPECT_GT(steps[kind], 100U) << kind;
}

TEST(Property, ARefusedOperationLeavesNoTrace) {
  CheckProperty([](const Lines& lines) {
    state::State all;
    state::State accepted_only;
    for (const std::string& line : lines) {
      if (ApplyLine(line, all).ok()) {
        Must(ApplyLine(line, accepted_only));
      } else {
        RC_ASSERT(Dump(all) == Dump(accepted_only));
      }
    }
  });
}

TEST(Property, ACopyNeverChanges) {
  CheckProperty([](const Lines& lines) {
    state::State state;
    std::vector<std::pair<state::State, std::string>> copies;
    for (const std::string& line : lines) {
      if (ApplyLine(line, state).ok() && state.index % 5 == 0)
        copies.emplace_back(state, Dump(state));
    }
    for (const auto& copy : copies) RC_ASSERT(Dump(copy.first) == copy.second);
  });
}

TEST(Property, TheStateHashFollowsTheContentAndNothingElse) {
  std::map<std::string, uint64_t> hash_of;
  std::map<uint64_t, std::string> content_of;
  uint64_t seed = 0;
  CheckProperty([&](const Lines& lines) {
    state::State state;
    state.key_seed = ++seed;
    for (const std::string& line : lines) {
      if (!ApplyLine(line, state).ok()) continue;
      // What is usable follows from the rest and from the level, which the hash leaves out.
      const std::string dump =
          absl::StrReplaceAll(Dump(state), {{R"("usable":true)", ""}, {R"("usable":false)", ""}});
      const std::string content =
          std::to_string(std::hash<std::string>()(dump.substr(dump.find("\"mvs\""))));
      const uint64_t hash = state::StateHash(state);
      RC_ASSERT(hash_of.emplace(content, hash).first->second == hash);
      RC_ASSERT(content_of.emplace(hash, content).first->second == content);
    }
  });
}

TEST(Property, WhatTheLogPrintsEncodesToTheSameBytes) {
  CheckProperty([](const Lines& lines) {
    for (const std::string& line : lines) {
      const schema::Encoded bytes = Must(EncodeLine(line));
      RC_ASSERT(Must(EncodeLine(LineOf(bytes))) == bytes);
    }
  });
}

TEST(Property, ADecodedOperationEncodesToTheSameBytes) {
  CheckProperty([](const Lines& lines) {
    for (std::string line : lines) {
      // A typed digest is a number, which is written in lower case.
      if (const size_t at = line.find("\"digests\""); at != std::string::npos)
        line = line.substr(0, at) + absl::AsciiStrToLower(line.substr(at));
      const schema::Encoded bytes = Must(EncodeLine(line));
      const absl::StatusOr<schema::Checked> checked = schema::Check(bytes);
      if (checked.ok()) RC_ASSERT(Must(schema::Encode(schema::Decode(*checked))) == bytes);
    }
  });
}

// A host's own bitmaps of one partition: for each copy's valid docs, whether they are tombstones.
using Mirror = std::map<std::pair<std::string, bool>, std::map<uint32_t, bool>>;

Mirror MirrorOf(const state::State& state, const schema::Checked& step) {
  Mirror mirror;
  const auto* table = state.tables.Find(step.Name("table"));
  const auto* partition = table == nullptr ? nullptr : (*table)->partitions.Find(*step.partition());
  if (partition == nullptr) return mirror;
  (*partition)->segments.ForEach([&](state::SegmentId /*id*/, const state::Segment& segment) {
    segment.valid.ForEach([&](uint32_t doc) {
      mirror[{segment.name, segment.outgoing}][doc] = segment.tombstones.Contains(doc);
    });
  });
  return mirror;
}

void Follow(const schema::Checked& step, const Changes& changes, Mirror& mirror) {
  if (step.operation.isReplaceSegment()) {
    const std::string name(step.Name("segment"));
    mirror[{name, true}] = std::exchange(mirror[{name, false}], {});
  }
  for (const DocChanges& copy : changes.segments) {
    auto& docs = mirror[{copy.segment, copy.outgoing}];
    for (const uint32_t doc : copy.added) RC_ASSERT(docs.emplace(doc, false).second);
    for (const uint32_t doc : copy.tombstones) docs.at(doc) = true;
    for (const uint32_t doc : copy.removed) RC_ASSERT(docs.erase(doc) == 1U);
  }
  std::erase_if(mirror, [](const auto& copy) { return copy.second.empty(); });
}

TEST(Property, TheChangesTurnTheDocsBeforeIntoTheDocsAfter) {
  std::set<std::string_view> changers;
  CheckProperty([&](const Lines& lines) {
    state::State state;
    Churn churn(lines.size());
    for (const std::string& line : lines) {
      if (lines.size() % 2 == 0) churn.Step(state);
      const schema::Encoded bytes = Must(EncodeLine(line));
      state::Prepared prepared;
      prepared.detail = state::Detail::kChanges;
      if (!state::Prepare(bytes, state.key_seed, prepared).ok()) continue;
      std::vector<state::State> states = {state};
      uint64_t work = 0;
      const auto result = state::Apply(prepared, state, work,
                                       [&](const schema::Checked&) { states.push_back(state); });
      if (!result.ok()) continue;
      const auto* all = std::get_if<AllCommitted>(&*result);
      for (size_t at = 0; at + 1 < states.size(); ++at) {
        const schema::Checked& step = prepared.checked.steps()[at];
        if (!step.partition() || step.operation.isDropPartition()) continue;
        const auto changes = std::visit([](const Committed& one) { return one.changes; },
                                        all == nullptr ? *result : all->results[at]);
        Mirror mirror = MirrorOf(states[at], step);
        Follow(step, *changes, mirror);
        RC_ASSERT(mirror == MirrorOf(states[at + 1], step));
        if (!changes->segments.empty()) changers.insert(step.form->name);
      }
    }
  });
  EXPECT_EQ(changers,
            (std::set<std::string_view>{"addRecords", "addSegment", "continueSegment",
                                        "removeSegment", "replaceSegment", "rewind", "sweepKeys"}));
}

}  // namespace
}  // namespace epochal::test
