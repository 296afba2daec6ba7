// Opens any bytes, or an edited object, as a V10 file. What it maps must be the object's own bytes.
#include "replay/archive/v10/mapper.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/replay/archive/sample.h"
#include "tests/support/simulated_disk.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace epochal;
  using archive::Codec;
  constexpr std::array kCodecs = {Codec::kNone, Codec::kUncompressed, Codec::kLz4, Codec::kZstd};
  test::Choices choices(data, size);
  const size_t kind = choices.Below(kCodecs.size() + 1);
  const bool whole = choices.Below(2) == 1;
  std::string bytes(kind == 0 ? choices.Bytes(size) : "");
  if (kind > 0)
    bytes = test::Sample({9, 0, 20, 5, 30, 1}, {.codec = kCodecs[kind - 1], .container_bytes = 40})
                .bytes;
  while (!choices.empty()) choices.Edit(bytes);
  // Metadata of 16 to 256 MiB is within the limit, and only slow.
  if (bytes.size() > 5 && bytes[5] > 0 && bytes[5] <= 16) return 0;

  const auto source = std::make_shared<test::MemorySource>(bytes);
  if (whole)
    source->before_read = [](uint64_t, uint64_t) {
      return archive::MakeFault(archive::Fault::kNoRanges, "");
    };
  test::SimulatedDisk disk;
  const auto mapper = archive::Mapper::Open(disk, source, disk.PathOf("cache"), "s",
                                            {.parallel = 1, .allow_whole = true});
  Require(mapper.ok() || absl::IsDataLoss(mapper.status()), "it is not reported as damage");
  if (!mapper.ok()) return 0;
  for (const archive::InternalFile& file : (*mapper)->layout().files) {
    Require(Must((*mapper)->Map(Must((*mapper)->Find(file.name)))).bytes ==
                bytes.substr(file.offset, file.size),
            "a view has other bytes");
  }
  return 0;
}
