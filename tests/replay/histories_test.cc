// Threads commit random operations in every way at once. Then the journal is replayed on one
// thread, which must give every answer that they got, and every state that they saw.
#include <thread>

#include <gtest/gtest.h>

#include "replay/admin/history.h"
#include "replay/admission/admission.h"
#include "replay/directory/scratch.h"
#include "replay/engine/row_stream.h"
#include "state/state_hash.h"
#include "tests/support/basics.h"
#include "tests/support/generator.h"
#include "tools/protocol/commits.h"

namespace epochal::test {
namespace {

using replay::Seen;
using state::State;

std::string Outcome(bool won, std::optional<uint32_t> doc, const KeyLocation* displaced) {
  return fmt::format(" {} {} {}:{}", won, doc ? int64_t{*doc} : -1,
                     displaced != nullptr ? displaced->segment : "",
                     displaced != nullptr ? displaced->doc : 0);
}

std::string OutcomesOf(const Result& result) {
  std::string text;
  if (const auto* added = std::get_if<RecordsAdded>(&result)) {
    for (const RecordOutcome& record : added->records) {
      text += Outcome(record.won, record.doc, record.displaced ? &*record.displaced : nullptr);
    }
  }
  return text;
}

std::string AnswerText(const absl::StatusOr<Result>& answer) {
  if (!answer.ok()) return std::to_string(static_cast<int>(ErrorOf(answer.status())));
  Output out;
  json::Writer writer(out);
  writer.Object([&] { WriteAnswer(protocol::AnswerCommit(answer, {}), writer); });
  return out.text() + OutcomesOf(*answer);
}

absl::StatusOr<Result> ApplyWithOutcomes(schema::Words words, State& state) {
  state::Prepared prepared;
  RETURN_IF_ERROR(state::Prepare(words, state.key_seed, prepared));
  prepared.detail = state::Detail::kOutcomes;
  uint64_t work = 0;
  return state::Apply(prepared, state, work);
}

// What one thread was told, which was true at some index from `first` to `last`.
struct Claim {
  uint64_t first;
  uint64_t last;
  std::string what;
  std::function<bool(const State&)> holds;
};

class RacedHistory {
 public:
  RacedHistory() {
    for (const auto& lines : {OpeningOperations(), UpgradingOperations()}) {
      for (const std::string& line : lines) Must(engine_->Commit(EncodeLine(line), {}));
    }
  }

  std::vector<Claim> Act(uint64_t seed, int steps) {
    Random random(seed);
    std::vector<Claim> claims;
    State known;
    const auto rows = Must(replay::RowStream::Open(engine_, {"partial", 0, "s1"}));
    const auto other_rows = Must(replay::RowStream::Open(engine_, {"long", 0, "s0"}));
    for (int step = 0; step < steps; ++step) {
      const uint64_t choice = step == 0 ? 0 : random.Below(20);
      if (choice == 0) {
        known = Must(engine_->CopyState(Seen::kProvisional));
        claims.push_back(
            {known.index, known.index, "a copy",
             [dump = Dump(known)](const State& state) { return Dump(state) == dump; }});
      } else if (choice == 1) {
        Ask(claims);
      } else if (choice < 6) {
        AddRow(random.OneIn(2) ? *rows : *other_rows, random);
      } else if (choice == 6 && random.OneIn(10)) {
        Must(engine_->Checkpoint());
      } else {
        Commit(random, known, claims);
      }
    }
    return claims;
  }

  // The state at each index. Compares the answers on the way.
  std::vector<State> Replay() {
    const uint64_t live_hash = state::StateHash(Must(engine_->CopyState()));
    Must(engine_->Close());
    std::vector<State> states(1);
    Must(replay::History(scratch_.path())
             .Read([&](const journal::Record& record, const schema::Checked& /*checked*/) {
               schema::Encoded expanded;
               const journal::Chunk none;
               const schema::Words words =
                   Must(replay::JournaledOperation{none, record}.Words(expanded));
               const Result result =
                   Must(ApplyWithOutcomes(words, states.emplace_back(states.back())));
               const MutexLock lock(mutex_);
               const auto answer = answers_.extract(record.index);
               if (answer.empty()) return;
               EXPECT_EQ(answer.mapped(),
                         record.head.empty() ? AnswerText(result) : OutcomesOf(result));
             }));
    const MutexLock lock(mutex_);
    EXPECT_TRUE(answers_.empty());
    EXPECT_EQ(state::StateHash(states.back()), live_hash);
    for (const auto from :
         {replay::RecoveryRequest::From::kStart, replay::RecoveryRequest().from}) {
      EXPECT_EQ(state::StateHash(Must(replay::Recover({}, scratch_.path(), {.from = from})).state),
                live_hash);
    }
    return states;
  }

  int rows_added() const { return rows_added_; }

 private:
  uint64_t Now() { return Must(engine_->Index(Seen::kProvisional)); }

  void NoteAnswer(uint64_t index, const std::string& text) {
    const MutexLock lock(mutex_);
    EXPECT_TRUE(answers_.emplace(index, text).second) << index;
  }

  void Commit(Random& random, const State& known, std::vector<Claim>& claims) {
    std::vector<replay::Pending> pending(random.OneIn(3) ? 4 : 1);
    for (replay::Pending& one : pending) {
      one = engine_->pipeline().Prepare(EncodeLine(RandomOperation(random.Word(), known)));
      one.prepared.detail = state::Detail::kOutcomes;
    }
    const uint64_t first = Now();
    const CommitOptions options{random.OneIn(8) ? std::optional(first) : std::nullopt,
                                /*keep_going=*/true};
    const std::span<replay::Pending> answered = engine_->pipeline().Submit(pending, options);
    if (random.OneIn(4)) engine_->pipeline().Await(answered);
    const uint64_t last = Now();
    std::optional<uint64_t> before = options.if_index;
    for (const replay::Pending& one : answered) {
      if (one.answer.ok()) {
        EXPECT_EQ(before.value_or(IndexOf(*one.answer) - 1), IndexOf(*one.answer) - 1);
        before = IndexOf(*one.answer);
        NoteAnswer(*before, AnswerText(one.answer));
      } else if (options.if_index && last > first &&
                 ErrorOf(one.answer.status()) == Error::kStale) {
        return;
      } else {
        const auto refuses = [words = one.encoded, error = AnswerText(one.answer)](State state) {
          return AnswerText(ApplyWithOutcomes(words, state)) == error;
        };
        claims.push_back({before.value_or(first), before.value_or(last),
                          one.answer.status().ToString(), refuses});
      }
    }
  }

  void AddRow(replay::RowStream& rows, Random& random) {
    RowAdded added;
    const std::string key = fmt::format("k{}", random.Below(8));
    if (!rows.Add({key, static_cast<int64_t>(random.Below(5))}, {}, added).ok()) return;
    NoteAnswer(added.index, Outcome(added.won, added.doc, added.displaced));
    ++rows_added_;
  }

  // A query over two tables sees both at its index.
  void Ask(std::vector<Claim>& claims) {
    const Names tables = {"long", "partial"};
    const absl::StatusOr<Query> query =
        admission_.AdmitQuery(tables, kNoDeadline, Seen::kProvisional);
    if (!query.ok()) return;
    std::vector<std::vector<uint32_t>> seen;
    for (const std::string& table : tables) {
      for (const QuerySegment& segment : query->Segments(table))
        seen.push_back(segment.QueryableDocs());
    }
    claims.push_back({query->index(), query->index(), "a query", [=](const State& state) {
                        std::vector<std::vector<uint32_t>> docs;
                        for (const std::string& table : tables) {
                          for (const auto& entry :
                               Must(state::FindTable(state, table))->partitions) {
                            entry.second->segments.ForEach([&](auto /*id*/, const auto& segment) {
                              docs.push_back(state::QueryableDocs(segment).List());
                            });
                          }
                        }
                        return docs == seen;
                      }});
  }

  const replay::Scratch scratch_;
  const std::shared_ptr<replay::Engine> engine_ = Must(replay::Engine::Open(
      scratch_.path(), replay::Engine::Mode::kCreate,
      {.level = 1, .segment_bytes = 100'000, .logger = [](Severity, std::string_view) {}}));
  replay::Admission admission_{engine_};
  std::atomic<int> rows_added_ = 0;
  Mutex mutex_;
  std::map<uint64_t, std::string> answers_ ABSL_GUARDED_BY(mutex_);
};

TEST(Concurrency, RandomHistoriesReplayToTheSameStatesAndAnswers) {
  std::map<std::string, int> kinds;
  for (const uint64_t seed : Seeds(kSanitized ? 4 : 40)) {
    SCOPED_TRACE(fmt::format("EPOCHAL_SEED={}", seed));
    RacedHistory history;
    std::array<std::vector<Claim>, 4> claims;
    {
      std::vector<std::jthread> threads;
      for (size_t i = 0; i < claims.size(); ++i) {
        threads.emplace_back([&, i] { claims[i] = history.Act(seed * 10 + i, 150); });
      }
    }
    kinds["a row"] += history.rows_added();
    const std::vector<State> states = history.Replay();
    for (const std::vector<Claim>& of_thread : claims) {
      for (const Claim& claim : of_thread) {
        ++kinds[claim.first == claim.last ? claim.what : "a race"];
        const auto span = std::span(states).subspan(claim.first, claim.last - claim.first + 1);
        ASSERT_TRUE(std::ranges::any_of(span, claim.holds)) << claim.what << " at " << claim.first;
      }
    }
  }
  for (const char* kind : {"a copy", "a query", "a row", "a race"})
    EXPECT_GT(kinds[kind], 0) << kind;
}

}  // namespace
}  // namespace epochal::test
