// Reads a journal whose bytes were edited. As they are, it must give a prefix of what was written,
// with all that was acknowledged. With its frames signed afresh, it must only not crash or hang.
#include "journal/checksum.h"
#include "journal/local/reader.h"
#include "replay/engine/row_stream.h"
#include "schema/row.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/support/simulated_disk.h"

namespace epochal::test {
namespace {

using journal::BytesOf;
using journal::Checksum;
using journal::FrameHeader;

constexpr uint64_t kAcknowledged = 8;

struct Sample {
  DiskState disk;
  journal::StoreId id{};
  std::vector<std::string> records;
};

// One frame, with compact rows under two heads.
void AddRows(const std::shared_ptr<replay::Engine>& engine, Sample& sample) {
  const auto commit = [&](const Operation& operation) {
    const schema::Encoded encoded = Must(schema::Encode(operation));
    Must(engine->pipeline().CommitProvisionally(encoded, {}));
    sample.records.emplace_back(schema::BytesOf(encoded));
  };
  commit(Upgrade{4});
  commit(CreateTable{"r", ComparisonType::kString});
  for (const uint32_t partition : {0, 1}) {
    commit(StartConsuming{"r", partition, "s"});
    const Record record{"key", "value"};
    const Records records = {record};
    RowAdded added;
    Must(Must(replay::RowStream::Open(engine, {"r", partition, "s"}))->Add(record, 7, added));
    schema::EncodeRow(Must(schema::RecordBatch::Of(records)), 7, sample.records.emplace_back());
  }
  engine->flusher().Flush();
}

// Two log files, whose last frames lie beyond the mark.
Sample WriteSample() {
  Sample sample;
  SimulatedDisk disk;
  const std::shared_ptr<replay::Engine> engine = Must(disk.OpenStore(/*create=*/true));
  while (sample.records.size() < 10) {
    const schema::Encoded encoded = Must(EncodeLine(SampleOperations()[sample.records.size()]));
    sample.records.emplace_back(schema::BytesOf(encoded));
    if (IndexOf(Must(engine->Commit(encoded, {}))) == kAcknowledged)
      disk.timers().Advance(std::chrono::seconds(1));
  }
  AddRows(engine, sample);
  for (const auto& [path, bytes] : disk.state().Files()) sample.disk.Put(path, bytes);
  sample.id = Must(journal::ReadMark(disk, disk.store())).mark.identity.id;
  return sample;
}

void SignAfresh(std::string& segment, journal::FramePlace place) {
  uint64_t previous = 0;
  for (; place.offset + sizeof(FrameHeader) <= segment.size();
       place.offset += journal::kBlockBytes) {
    auto header = journal::Load<FrameHeader>(&segment[place.offset]);
    if (header.bytes == 0) continue;
    if (previous != 0) header.previous.checksum = previous;
    header.body_checksum = Checksum(std::string_view(segment).substr(
        place.offset + sizeof(header), header.bytes - sizeof(header)));
    previous = header.checksum = Checksum(BytesOf(header).substr(8), Checksum(BytesOf(place)));
    segment.replace(place.offset, sizeof(header), BytesOf(header));
  }
}

void Fuzz(Choices choices) {
  static const Sample sample = WriteSample();
  static SimulatedDisk disk;
  disk.state() = sample.disk;
  const bool sign = choices.Below(2) == 0;
  const std::vector<uint64_t> segments = Must(journal::ListLogs(disk, disk.store()));
  const uint64_t first = segments[choices.Below(segments.size())];
  const std::string path = journal::LogPath("store", first);
  std::string bytes = disk.state().Cached(*disk.state().Find(path));
  // Nearly all that matters stands at the start of a block.
  while (!choices.empty()) {
    const size_t at = std::min(choices.Below(9) * journal::kBlockBytes, bytes.size());
    std::string start = bytes.substr(at, 500);
    const size_t size = start.size();
    choices.Edit(start);
    bytes.replace(at, start.size() < size ? std::string::npos : start.size(), start);
  }
  if (sign) SignAfresh(bytes, {sample.id, first, journal::kBlockBytes});
  disk.state().Put(path, bytes);

  const journal::Listing listing = Must(journal::List(disk, disk.store()));
  journal::Reader reader(listing, {});
  static journal::Chunk chunk;
  uint64_t index = 0;
  absl::StatusOr<bool> more;
  while ((more = reader.Read(chunk)).value_or(false)) {
    for (const journal::Record& record : chunk.records) {
      Require(record.index == ++index, "an index was skipped");
      Require(sign || record.bytes == sample.records.at(index - 1), "a record was changed");
      if (record.head.empty()) {
        schema::Check(schema::WordsOf(record.bytes)).IgnoreError();
      } else if (const auto whole = schema::ExpandRow(schema::WordsOf(record.head), record.bytes);
                 whole.ok()) {
        schema::Check(*whole).IgnoreError();
      }
    }
  }
  Require(more.ok() ? index >= kAcknowledged : absl::IsDataLoss(more.status()) || sign,
          "damage went unreported");
}

}  // namespace
}  // namespace epochal::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  epochal::test::Fuzz({data, size});
  return 0;
}
