#include "tools/inspect/golden.h"

#include <filesystem>
#include <map>

#include "replay/archive/bundle_reader.h"
#include "replay/create.h"
#include "replay/recover.h"
#include "replay/verify.h"
#include "schema/fail.h"
#include "schema/text.h"
#include "state/state_hash.h"
#include "tools/input/spelling.h"
#include "tools/json/node.h"
#include "tools/json/state_writer.h"

namespace epochal::inspect {
namespace {

namespace fs = std::filesystem;
using From = replay::RecoveryRequest::From;
using Lines = std::vector<std::string>;

constexpr int kCopyAttempts = 5;

journal::FileSystem& Disk() { return journal::FileSystem::Posix(); }

std::string FullDump(const state::State& state) {
  json::Output out;
  json::Writer writer(out);
  json::WriteState(state, state::StateHash(state), /*with_keys=*/true, writer);
  return std::move(out.text());
}

absl::Status RequireSound(const std::string& store) {
  ASSIGN_OR_RETURN(const replay::Verification verified, replay::VerifyStore(Disk(), store));
  return verified.damage.empty() ? absl::OkStatus() : verified.damage.front();
}

// In a reader's order, so that the journal reaches the images and the mark.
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

absl::StatusOr<uint64_t> Freeze(const std::string& directory, replay::Remote* remote,
                                const std::string& folder) {
  const std::string store = folder + "/store";
  absl::Status copied;
  if (remote != nullptr) {
    ASSIGN_OR_RETURN(const replay::Recovery recovery,
                     replay::Recover(Disk(), directory, {.remote = remote}));
    RETURN_IF_ERROR(journal::MakeDirectory(Disk(), store));
    RETURN_IF_ERROR(replay::CreateStore(Disk(), store, recovery.state));
  }
  // A writer may append or trim in the middle of a copy.
  for (int attempt = 0; remote == nullptr && attempt < kCopyAttempts; ++attempt) {
    if ((copied = CopyFiles(directory, store)).ok()) break;
  }
  if (!copied.ok()) return At("the copy of " + directory, copied);
  ASSIGN_OR_RETURN(const replay::Recovery recovery, replay::Recover(Disk(), store));
  RETURN_IF_ERROR(journal::ReplaceFile(Disk(), folder + "/dump.json", FullDump(recovery.state)));
  return recovery.state.index;
}

void Walk(const json::Node& expected, const json::Node& actual, Lines& found) {
  using Type = json::Node::Type;
  if (expected.type() != actual.type() || expected.Shown() != actual.Shown()) {
    found.push_back(
        fmt::format("{} was {} and is {}", expected.path(), expected.Shown(), actual.Shown()));
  } else if (expected.type() == Type::kList) {
    for (size_t i = 0; i < expected.Elements().size(); ++i)
      Walk(expected.Elements()[i], actual.Elements()[i], found);
  } else if (expected.type() == Type::kObject) {
    std::map<std::string_view, const json::Node*> members;
    for (const json::Node& member : actual.Members()) members[member.name()] = &member;
    for (const json::Node& member : expected.Members()) {
      const json::Node* now = members[member.name()];
      now == nullptr ? found.push_back(member.path() + " is gone") : Walk(member, *now, found);
    }
  }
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
      ASSIGN_OR_RETURN(replay::Recovery recovery, replay::Recover(Disk(), path, {.from = from}));
      states.push_back(std::move(recovery.state));
    }
  }
  return states;
}

}  // namespace

absl::StatusOr<uint64_t> RecordGolden(const std::string& directory, replay::Remote* remote,
                                      const std::string& folder) {
  return Catching(Error::kIo, [&]() -> absl::StatusOr<uint64_t> {
    RETURN_IF_ERROR(replay::SurveyStore(Disk(), directory, remote).status());
    RETURN_IF_ERROR(journal::MakeDirectories(Disk(), folder));
    if (!fs::is_directory(folder) || !fs::is_empty(folder)) {
      return Fail(Error::kExists,
                  "{} is not an empty directory, and golden files are never made again", folder);
    }
    absl::StatusOr<uint64_t> index = Freeze(directory, remote, folder);
    if (!index.ok()) fs::remove_all(folder + "/store");
    return index;
  });
}

absl::StatusOr<Lines> CheckGolden(const std::string& folder) {
  const absl::StatusOr<std::string> expected = journal::ReadFile(Disk(), folder + "/dump.json");
  if (absl::IsNotFound(expected.status())) {
    return Fail(Error::kNotFound, "{} has no dump.json; make it with `epochal golden record`",
                folder);
  }
  RETURN_IF_ERROR(expected.status());
  ASSIGN_OR_RETURN(const Lines names, journal::ListDirectory(Disk(), folder));
  Lines found;
  size_t checked = 0;
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(const std::vector<state::State> states, StatesOf(fs::path(folder) / name));
    checked += states.size();
    for (const state::State& state : states) {
      const absl::StatusOr<Lines> departures = Departures(*expected, FullDump(state));
      if (!departures.ok()) return At(folder + "/dump.json", departures.status());
      for (const std::string& line : *departures)
        found.push_back(fmt::format("{}: {}", name, line));
      if (!departures->empty()) break;
    }
  }
  if (checked == 0) return Fail(Error::kNotFound, "{} holds no store and no bundle", folder);
  return found;
}

absl::StatusOr<Lines> Departures(std::string_view expected, std::string_view actual) {
  Lines found;
  if (expected == actual) return found;  // Which spares the trees.
  absl::Status inner;
  RETURN_IF_ERROR(json::ReadTree(input::Trimmed(expected), [&](const json::Node& before) {
    if (before.Members().empty()) before.Refuse("it expects nothing");
    inner = json::ReadTree(actual, [&](const json::Node& now) { Walk(before, now, found); });
  }));
  RETURN_IF_ERROR(inner);
  return found;
}

}  // namespace epochal::inspect
