#include "tools/inspect/golden.h"

#include <filesystem>

#include "base/boundaries.h"
#include "base/text.h"
#include "replay/admin/verify.h"
#include "replay/archive/bundle/reader.h"
#include "replay/directory/create.h"
#include "replay/directory/settings.h"
#include "replay/memory/mapping_window.h"
#include "replay/recovery/recover.h"
#include "state/state_hash.h"
#include "tools/input/text_source.h"
#include "tools/json/departures.h"
#include "tools/json/write/state_writer.h"

namespace epochal::inspect {
namespace {

namespace fs = std::filesystem;
using From = replay::RecoveryRequest::From;
using Lines = std::vector<std::string>;

constexpr int kCopyAttempts = 5;

// Where the copy is made, within the golden folder.
constexpr const char* kUnfinished = "epochal-unfinished";

absl::Status WriteDump(const state::State& state, const journal::File& file) {
  Output out(file.descriptor());
  json::Writer writer(out);
  json::WriteState(state, state::StateHash(state), /*with_keys=*/true, writer);
  return At(file.path(), out.Flush());
}

// A dump may be larger than memory, so it is compared in a temporary file.
class MappedText {
 public:
  static absl::StatusOr<MappedText> Of(
      absl::FunctionRef<absl::Status(const journal::File&)> write) {
    ASSIGN_OR_RETURN(const journal::File file, replay::TemporaryFile({}));
    RETURN_IF_ERROR(write(file));
    MappedText mapped;
    ASSIGN_OR_RETURN(mapped.size_, file.Size());
    if (mapped.size_ == 0) return mapped;
    ASSIGN_OR_RETURN(mapped.bytes_, file.Map(mapped.size_));
    return mapped;
  }

  std::string_view text() const { return {bytes_.get(), size_}; }

 private:
  std::shared_ptr<const char> bytes_;
  uint64_t size_ = 0;
};

absl::Status RequireSound(const std::string& store) {
  ASSIGN_OR_RETURN(const Verification verified, replay::VerifyStore({}, store));
  return verified.damage.empty() ? absl::OkStatus() : verified.damage.front();
}

// Copies the journal last, so that it reaches at least as far as the images and the mark.
absl::Status CopyFiles(const std::string& from, const std::string& to) {
  fs::remove_all(to);
  fs::create_directory(to);
  // Of the settings, only the budget bears on reading the copy.
  if (const uint64_t bytes = replay::MemoryToRead({}, from).chosen_bytes; bytes != 0) {
    RETURN_IF_ERROR(replay::WriteSettings({}, to, {.memory_bytes = bytes}));
  }
  for (const char* name : {"images", "mark", "journal"}) {
    std::error_code error;
    const fs::path source = fs::path(from) / name;
    if (fs::exists(source))
      fs::copy(source, fs::path(to) / name, fs::copy_options::recursive, error);
    if (error) return journal::IoError("copy", source.string(), error.value());
  }
  return RequireSound(to);
}

absl::Status CopyStore(const std::string& directory, replay::Remote* remote,
                       const std::string& to) {
  if (remote != nullptr) {
    ASSIGN_OR_RETURN(const replay::Recovery recovery,
                     replay::Recover({}, directory, {.remote = remote}));
    return replay::CreateStore({}, to, recovery.state);
  }
  // A writer may append or trim in the middle of a copy.
  for (int attempt = 1;; ++attempt) {
    const absl::Status copied = CopyFiles(directory, to);
    if (copied.ok()) return absl::OkStatus();
    RETURN_IF_ERROR(RequireSound(directory));
    if (attempt == kCopyAttempts) return At("the copy of " + directory, copied);
  }
}

absl::StatusOr<uint64_t> Freeze(const std::string& directory, replay::Remote* remote,
                                const fs::path& folder) {
  const std::string copy = folder / kUnfinished;
  RETURN_IF_ERROR(CopyStore(directory, remote, copy));
  ASSIGN_OR_RETURN(const replay::Recovery recovery, replay::Recover({}, copy));
  ASSIGN_OR_RETURN(const auto dump,
                   journal::File::Open({}, copy + "/dump.json", journal::File::Mode::kCreate));
  RETURN_IF_ERROR(WriteDump(recovery.state, dump));
  RETURN_IF_ERROR(dump.Sync());
  RETURN_IF_ERROR(journal::Rename({}, copy, folder / "store"));
  RETURN_IF_ERROR(journal::Rename({}, folder / "store/dump.json", folder / "dump.json"));
  return recovery.state.index;
}

absl::StatusOr<MappedText> ExpectedDump(const std::string& folder) {
  if (!fs::is_directory(folder)) return Fail(Error::kNotFound, "there is no folder {}", folder);
  const auto source = input::TextSource::Open(folder + "/dump.json");
  if (absl::IsNotFound(source.status())) {
    return Fail(Error::kNotFound,
                "{} has no dump.json; name a folder that `epochal golden record` has finished",
                folder);
  }
  RETURN_IF_ERROR(source.status());
  return MappedText::Of([&source](const journal::File& file) -> absl::Status {
    for (uint64_t offset = 0; !(*source)->at_end();) {
      ASSIGN_OR_RETURN(const std::string_view text, (*source)->Read());
      RETURN_IF_ERROR(file.Write(offset, text));
      offset += text.size();
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<Lines> DeparturesOf(const state::State& state, const MappedText& expected,
                                   const std::string& folder) {
  ASSIGN_OR_RETURN(const MappedText actual, MappedText::Of([&state](const journal::File& file) {
                     return WriteDump(state, file);
                   }));
  absl::StatusOr<Lines> lines =
      json::Departures(expected.text(), actual.text(), replay::UnmapForNow);
  return lines.ok() ? std::move(lines) : At(folder + "/dump.json", lines.status());
}

// Nothing unless this entry of a golden folder is a store or a bundle. It holds one state at a
// time.
absl::StatusOr<std::optional<Lines>> CheckEntry(const std::string& folder, const std::string& name,
                                                const MappedText& expected) {
  const fs::path path = fs::path(folder) / name;
  if (path.extension() == ".bundle") {
    ASSIGN_OR_RETURN(const auto bundle, archive::Bundle::Open(path, {}));
    ASSIGN_OR_RETURN(const state::State state, bundle->LoadAudited());
    return DeparturesOf(state, expected, folder);
  }
  if (!fs::exists(path / "journal")) return std::nullopt;
  RETURN_IF_ERROR(RequireSound(path));
  for (const From from : {From::kNewestImage, From::kEarliest}) {
    ASSIGN_OR_RETURN(const replay::Recovery recovery, replay::Recover({}, path, {.from = from}));
    ASSIGN_OR_RETURN(Lines lines, DeparturesOf(recovery.state, expected, folder));
    if (!lines.empty()) return lines;
  }
  return Lines();
}

}  // namespace

absl::StatusOr<uint64_t> RecordGolden(const std::string& directory, replay::Remote* remote,
                                      const std::string& folder) {
  return PublicCall([&]() -> absl::StatusOr<uint64_t> {
    RETURN_IF_ERROR(replay::SurveyStore({}, directory, remote).status());
    RETURN_IF_ERROR(journal::MakeDirectories({}, folder));
    const fs::path unfinished = fs::path(folder) / kUnfinished;
    if (fs::is_directory(folder)) fs::remove_all(unfinished);
    if (!fs::is_directory(folder) || !fs::is_empty(folder))
      return Fail(Error::kExists, "{} is not an empty directory; name a new one", folder);
    absl::StatusOr<uint64_t> index = Freeze(directory, remote, folder);
    fs::remove_all(unfinished);
    return index;
  });
}

absl::StatusOr<Lines> CheckGolden(const std::string& folder) {
  ASSIGN_OR_RETURN(const MappedText expected, ExpectedDump(folder));
  ASSIGN_OR_RETURN(const Lines names, journal::ListDirectory({}, folder));
  Lines found;
  size_t checked = 0;
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(const std::optional<Lines> departures, CheckEntry(folder, name, expected));
    checked += departures ? 1 : 0;
    for (const std::string& line : departures.value_or(Lines()))
      found.push_back(fmt::format("{}: {}", name, line));
  }
  if (checked == 0) return Fail(Error::kNotFound, "{} holds no store and no bundle", folder);
  return found;
}

}  // namespace epochal::inspect
