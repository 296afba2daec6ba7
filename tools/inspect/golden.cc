#include "tools/inspect/golden.h"

#include <filesystem>

#include "base/boundaries.h"
#include "base/text.h"
#include "replay/admin/verify.h"
#include "replay/archive/bundle/reader.h"
#include "replay/directory/create.h"
#include "replay/recovery/recover.h"
#include "state/state_hash.h"
#include "tools/input/spelling.h"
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

std::string FullDump(const state::State& state) {
  Output out;
  json::Writer writer(out);
  json::WriteState(state, state::StateHash(state), /*with_keys=*/true, writer);
  return std::move(out.text());
}

absl::Status RequireSound(const std::string& store) {
  ASSIGN_OR_RETURN(const Verification verified, replay::VerifyStore({}, store));
  return verified.damage.empty() ? absl::OkStatus() : verified.damage.front();
}

// Copies the journal last, so that it reaches at least as far as the images and the mark.
absl::Status CopyFiles(const std::string& from, const std::string& to) {
  fs::remove_all(to);
  fs::create_directory(to);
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
  RETURN_IF_ERROR(journal::ReplaceFile({}, copy + "/dump.json", FullDump(recovery.state)));
  RETURN_IF_ERROR(journal::Rename({}, copy, folder / "store"));
  RETURN_IF_ERROR(journal::Rename({}, folder / "store/dump.json", folder / "dump.json"));
  return recovery.state.index;
}

absl::StatusOr<std::string> ExpectedDump(const std::string& folder) {
  if (!fs::is_directory(folder)) return Fail(Error::kNotFound, "there is no folder {}", folder);
  const auto source = input::TextSource::Open(folder + "/dump.json");
  if (absl::IsNotFound(source.status())) {
    return Fail(Error::kNotFound,
                "{} has no dump.json; name a folder that `epochal golden record` has finished",
                folder);
  }
  RETURN_IF_ERROR(source.status());
  return (*source)->ReadAll();
}

// The states that one entry of a golden folder gives, if it is a store or a bundle.
absl::StatusOr<std::vector<state::State>> StatesOf(const fs::path& path) {
  std::vector<state::State> states;
  if (path.extension() == ".bundle") {
    ASSIGN_OR_RETURN(const auto bundle, archive::Bundle::Open(path, {}));
    ASSIGN_OR_RETURN(states.emplace_back(), bundle->LoadAudited());
  } else if (fs::exists(path / "journal")) {
    RETURN_IF_ERROR(RequireSound(path));
    for (const From from : {From::kNewestImage, From::kEarliest}) {
      ASSIGN_OR_RETURN(replay::Recovery recovery, replay::Recover({}, path, {.from = from}));
      states.push_back(std::move(recovery.state));
    }
  }
  return states;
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
  ASSIGN_OR_RETURN(const std::string expected, ExpectedDump(folder));
  ASSIGN_OR_RETURN(const Lines names, journal::ListDirectory({}, folder));
  Lines found;
  size_t checked = 0;
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(const std::vector<state::State> states, StatesOf(fs::path(folder) / name));
    checked += states.size();
    for (const state::State& state : states) {
      const absl::StatusOr<Lines> departures =
          json::Departures(input::Trimmed(expected), input::Trimmed(FullDump(state)));
      if (!departures.ok()) return At(folder + "/dump.json", departures.status());
      for (const std::string& line : *departures)
        found.push_back(fmt::format("{}: {}", name, line));
      if (!departures->empty()) break;
    }
  }
  if (checked == 0) return Fail(Error::kNotFound, "{} holds no store and no bundle", folder);
  return found;
}

}  // namespace epochal::inspect
