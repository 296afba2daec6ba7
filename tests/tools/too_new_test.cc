// What a later release writes must stop this one, never be skipped or half understood.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "journal/checksum.h"
#include "journal/local/writer.h"
#include "replay/directory/scratch.h"
#include "replay/image/image.h"
#include "replay/recovery/recover.h"
#include "schema/encode.h"
#include "tests/support/basics.h"
#include "tests/support/command_line.h"
#include "tests/support/simulated_disk.h"

namespace epochal::test {
namespace {

class TooNew : public testing::Test {
 protected:
  TooNew() { Succeed({"apply", store_.path(), "--create"}, R"({"op":"createMv","mv":"v"})"); }

  // Unless the writer is closed, the record lies beyond the mark, where a torn write would.
  void Append(const schema::Encoded& operation) {
    const replay::Recovery recovery = Must(replay::Recover(fs_, store_.path()));
    journal::StopSignal stop;
    const auto writer = Must(recovery.survey.journal->Continue(recovery.end, {1 << 20}, stop));
    QueueRecord(*writer, recovery.state.index + 1, schema::BytesOf(operation));
    Must(writer->Drain(UINT64_MAX));
  }

  // A createMv as a schema with one more word and one more pointer would lay it out.
  static schema::Encoded Extended(const std::function<void(capnp::AnyStruct::Builder)>& fill) {
    const schema::OperationForm& form = *schema::FormOf(wire::Operation::CREATE_MV);
    schema::Form wider = *form.form;
    ++wider.data_words;
    ++wider.pointers;
    schema::Draft draft;
    auto body = schema::InitBody({form.name, form.which, form.level, &wider}, draft.root());
    body.getPointerSection()[0].setAs<capnp::Text>("w");
    fill(body);
    return Must(draft.Finish());
  }

  void ExpectExit4AndNoChange(const std::vector<std::string>& commands = {
                                  "replay", "apply", "checkpoint", "dump", "log", "verify",
                                  "upgrade", "repair"}) const {
    const auto before = ReadTree(store_.path());
    for (const std::string& command : commands) {
      const Ran ran = Epochal({command, store_.path()});
      EXPECT_EQ(ran.exit, 4) << command;
      EXPECT_THAT(ran.err, testing::HasSubstr("too new")) << command;
    }
    EXPECT_TRUE(ReadTree(store_.path()) == before);
  }

  journal::FileSystem& fs_ = journal::FileSystem::Posix();
  const replay::Scratch store_;
};

TEST_F(TooNew, AnUnknownOperation) {
  schema::Encoded operation = Must(schema::Encode(DropMv{"v"}));
  operation[1] = 999;  // The union's tag.
  Append(operation);
  ExpectExit4AndNoChange();
}

TEST_F(TooNew, AnUnknownNumber) {
  Append(Extended([](auto body) { body.getDataSection().back() = 1; }));
  ExpectExit4AndNoChange();
}

TEST_F(TooNew, AnUnknownText) {
  Append(Extended([](capnp::AnyStruct::Builder body) {
    auto pointers = body.getPointerSection();
    pointers[pointers.size() - 1].setAs<capnp::Text>("new");
  }));
  ExpectExit4AndNoChange();
}

TEST_F(TooNew, AnUnknownChoice) {
  Append(Must(schema::Encode(CreateTable{.table = "t", .comparison_type = ComparisonType{9}})));
  ExpectExit4AndNoChange();
}

TEST_F(TooNew, ButNewMembersAtTheirDefaultsLeaveTheBytesAsTheyWere) {
  EXPECT_EQ(Extended([](auto /*body*/) {}), Must(schema::Encode(CreateMv{"w"})));
}

TEST_F(TooNew, AnUpgradeWhichRepairCanTakeBack) {
  const std::string before = DumpOf(store_.path());
  Append(Must(schema::Encode(Upgrade{kNewestLevel + 1})));
  ExpectExit4AndNoChange();
  const replay::Scratch earlier;
  Succeed({"repair", store_.path(), "--to", earlier.path(), "--at", "1"});
  EXPECT_EQ(DumpOf(earlier.path()), before);
}

TEST_F(TooNew, AnImageOfAHigherLevel) {
  Succeed({"checkpoint", store_.path()});
  replay::Recovery recovery = Must(replay::Recover(fs_, store_.path()));
  recovery.state.level = kNewestLevel + 1;
  WriteImageOf(fs_, store_.path(), recovery);
  ExpectExit4AndNoChange({"replay", "apply", "checkpoint", "dump", "verify", "repair"});
}

TEST_F(TooNew, AStoreThatWasCreatedAtAHigherLevel) {
  std::filesystem::remove_all(store_ / "journal");
  Must(journal::Writer::Create(fs_, store_.path(), {{1, 2}, kNewestLevel + 1}, {}));
  ExpectExit4AndNoChange();
}

TEST_F(TooNew, AFrameOfAnotherFormatVersion) {
  const std::string path = journal::LogPath(store_.path(), 1);
  const journal::StoreId id = Must(journal::List(fs_, store_.path())).identity().id;
  std::string bytes = ReadFile(path);
  const size_t frame = journal::kBlockBytes;
  bytes[frame + 8] = journal::kHeadsVersion + 1;
  const uint64_t seed = journal::Checksum(journal::BytesOf(journal::FramePlace{id, 1, frame}));
  bytes.replace(frame, 8, journal::BytesOf(journal::Checksum(bytes.substr(frame + 8, 48), seed)));
  WriteFile(path, bytes);
  ExpectExit4AndNoChange();
}

TEST_F(TooNew, ButAKnownOperationThatTheStateRefusesIsDamage) {
  Append(Must(schema::Encode(DropMv{"w"})));
  EXPECT_THAT(Refusal({"replay", store_.path()}, "", 3),
              testing::HasSubstr("offset 8256: at index 2, dropMv: no view \"w\""));
}

TEST_F(TooNew, AFileOfAnotherFormatVersion) {
  for (const std::string& path :
       {journal::LogPath(store_.path(), 1), journal::MarkPath(store_.path())}) {
    std::string bytes = ReadFile(path);
    bytes[16] = journal::kFormatVersion + 1;
    bytes.replace(0, 8,
                  journal::BytesOf(journal::Checksum(bytes.substr(8, journal::kBlockBytes - 8))));
    WriteFile(path, bytes);
    ExpectExit4AndNoChange();
  }
}

}  // namespace
}  // namespace epochal::test
