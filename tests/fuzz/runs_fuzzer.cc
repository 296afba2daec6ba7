// Reads a run whose chunks were edited behind valid checksums, and uses its partition. Any use may
// report damage; none may crash or hang.
#include "base/boundaries.h"
#include "replay/runs/run_check.h"
#include "replay/runs/run_piece.h"
#include "replay/runs/run_writer.h"
#include "state/state_hash.h"
#include "state/upsert/layers/settle.h"
#include "tests/fuzz/fuzzing.h"

namespace epochal::test {
namespace {

using replay::Extent;
using replay::kChecksumBytes;

const replay::MemorySettings kInMemory{.scratch_folder = "/dev/shm"};

std::string Load(const char* op, const char* segment, int first, int count) {
  std::string records;
  for (int i = first; i < first + count; ++i) {
    records +=
        fmt::format(R"({}{{"key":"{:-<300}","value":"{}"}})", i == first ? "" : ",", i, first);
  }
  return fmt::format(R"({{"op":"{}","table":"t","segment":"{}","records":[{}]}})", op, segment,
                     records);
}

state::Partition& PartitionOf(state::State& state) {
  return state.tables["t"].Mutable().partitions[0U].Mutable();
}

// A state whose keys are all in one piece of two sections, that run's bytes, and its chunks.
struct Sample {
  Sample() {
    state.level = kNewestLevel;
    for (const std::string& line :
         {std::string(
              R"({"op":"createTable","table":"t","comparisonType":"string","rewindable":true})"),
          Load("addSegment", "s", 0, 250),
          std::string(R"({"op":"startConsuming","table":"t","segment":"c"})"),
          Load("addRecords", "c", 240, 20)}) {
      Must(ApplyLine(line, state));
    }
    state::Partition& partition = PartitionOf(state);
    if (!partition.layered()) state::AddLayers(partition);
    state::BeginFlush(partition, state::PlaceHash("t", 0));
    replay::RunFolder folder(kInMemory);
    replay::RunWriter writer(folder, 0);
    const state::Flushed flushed = Must(state::WriteFlush(partition, writer));
    Must(writer.Finish());
    state::EndFlush(partition, flushed, /*evict=*/true);

    const replay::RunFile& run = *replay::RunPiece::Of(*flushed.piece).file();
    Must(run.Read({0, run.bytes()}, bytes));
    const Extent directory = flushed.piece->stored->directory();
    const uint64_t list_bytes = kChecksumBytes + sizeof(replay::PieceRow);
    chunks = {directory,
              {directory.offset + directory.size, list_bytes},
              {directory.offset + directory.size + list_bytes,
               kChecksumBytes + sizeof(replay::RunFooter)}};
    const replay::PieceDirectory sections = Must(replay::PieceDirectory::Read(run, directory));
    for (const replay::SectionRow& row : sections.rows()) {
      const replay::SectionIndex index(row, &bytes[row.index_offset + kChecksumBytes]);
      chunks.insert(chunks.end(), {row.index(), index.ExtentOf(0), index.ExtentOf(row.blocks - 1)});
    }
  }

  state::State state;
  std::string bytes;
  std::vector<Extent> chunks;
};

void Fuzz(Choices choices) {
  static const Sample sample;
  static const std::array operations = {
      Must(EncodeLine(Load("addRecords", "c", 0, 250))),
      Must(EncodeLine(Load("replaceSegment", "c", 245, 5))),
      Must(EncodeLine(R"({"op":"rewind","table":"t"})")),
      Must(EncodeLine(R"({"op":"removeSegment","table":"t","segment":"s"})"))};
  const schema::Encoded& operation = operations[choices.Below(operations.size())];
  state::State state = sample.state;
  state::Piece& piece = PartitionOf(state).layers->pieces.Mutable()[0];
  const state::RunName name = piece.stored->run();

  std::string bytes = sample.bytes;
  while (!choices.empty()) {
    const Extent chunk = sample.chunks[choices.Below(sample.chunks.size())];
    std::string body = bytes.substr(chunk.offset + kChecksumBytes, chunk.size - kChecksumBytes);
    choices.Edit(body);
    body.resize(chunk.size - kChecksumBytes);
    bytes.replace(
        chunk.offset, chunk.size,
        std::string(journal::BytesOf(replay::ChunkChecksum(body, name.id, chunk.offset))) + body);
  }
  const auto run =
      std::make_shared<replay::RunFile>(name, Must(replay::TemporaryFile(kInMemory)), true);
  Must(run->file().Write(0, bytes));
  run->Seal(bytes.size());
  piece.stored =
      std::make_shared<replay::RunPiece>(run, piece.stored->directory(), kInMemory.budget);

  const bool sound = replay::CheckRun(*run, state.key_seed).ok() && state::Audit(state).ok();
  const auto expect = [sound](const absl::Status& status) {
    Require(status.ok() || (!sound && absl::IsDataLoss(status)),
            "a sound run fails, or not as damage");
  };
  expect(Reading([&] { Dump(state); }));
  expect(Reading([&] { Must(ForEachImageValue(state, [](auto /*key*/, auto /*body*/) {})); }));
  expect(ApplyWords(operation, state).status());
  if (sound) Must(state::Audit(state));
}

}  // namespace
}  // namespace epochal::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  epochal::test::Fuzz({data, size});
  return 0;
}
