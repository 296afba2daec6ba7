#include "replay/recovery/recover.h"

#include "base/boundaries.h"
#include "replay/directory/create.h"

namespace epochal::replay {
namespace {

using From = RecoveryRequest::From;

// Returns false if the image is bad and an older one may be tried.
absl::StatusOr<bool> TryImage(uint64_t index, Recovery& recovery) {
  const Survey& survey = recovery.survey;
  const absl::StatusOr<Image> image = Image::Open(survey.disk, survey.directory, index);
  if (absl::IsUnimplemented(image.status())) return image.status();
  // Which of the two is the stranger cannot be known, so neither is served.
  if (image.ok()) RETURN_IF_ERROR(image->CheckBelongsTo(survey.journal->identity().id));
  absl::StatusOr<state::State> state = image.ok() ? image->Load() : image.status();
  if (!state.ok()) {
    if (IsShortage(state.status())) return state.status();  // An older image would fare no better.
    if (!absl::IsNotFound(state.status())) recovery.flaws.push_back(state.status());
    return false;
  }
  recovery.state = *std::move(state);
  recovery.image = index;
  recovery.image_bytes = image->bytes();
  recovery.image_hash = image->header().state_hash;
  recovery.tail.after = index;
  recovery.tail.after_checksum = image->header().position.checksum;
  return true;
}

absl::Status LoadStart(const RecoveryRequest& request, Recovery& recovery) {
  const Survey& survey = recovery.survey;
  const uint64_t earliest = survey.earliest_index();
  uint64_t latest = request.at.value_or(Replayer::kToTheEnd);
  if (request.from == From::kStart) latest = 0;
  if (request.from == From::kEarliest) latest = earliest;
  if (latest < earliest) return Trimmed(survey);

  recovery.tail.acknowledged = survey.acknowledged;
  for (size_t i = survey.images.size(); i-- > 0 && latest > 0;) {
    if (survey.images[i] < earliest || survey.images[i] > latest) continue;
    ASSIGN_OR_RETURN(const bool loaded, TryImage(survey.images[i], recovery));
    if (loaded) return absl::OkStatus();
  }
  if (earliest > 0 && request.remote != nullptr) {
    ASSIGN_OR_RETURN(Snapshot bundled, request.remote->LoadBundle(latest));
    recovery.state = std::move(bundled.state);
    recovery.tail.after = bundled.position.index;
    recovery.tail.after_checksum = bundled.position.checksum;
    return absl::OkStatus();
  }
  if (earliest > 0) {
    // An image that merely could not be read may be sound, and then the store is not lost.
    for (const absl::Status& flaw : recovery.flaws) {
      if (!absl::IsDataLoss(flaw)) return flaw;
    }
    if (!recovery.flaws.empty()) return recovery.flaws.front();
    return journal::Damaged(ImagePath(survey.directory, earliest), 0,
                            "the file is missing, and the journal starts after it");
  }
  recovery.state.level = static_cast<int>(survey.journal->identity().level);
  recovery.state.key_seed = request.key_seed ? *request.key_seed : RandomWord();
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Recovery> FindStart(const Disk& disk, const std::string& directory,
                                   const RecoveryRequest& request) {
  while (true) {
    Recovery recovery;
    ASSIGN_OR_RETURN(recovery.survey, SurveyStore(disk, directory, request.remote));
    const absl::Status loaded = LoadStart(request, recovery);
    if (loaded.ok()) {
      if (absl::Status flaw = recovery.survey.journal->flaw(); !flaw.ok())
        recovery.flaws.push_back(flaw);
      return recovery;
    }
    // A writer may have trimmed the images that were listed. Then there are others by now.
    const auto images = ListImages(disk, directory);
    if (!images.ok() || *images == recovery.survey.images) return loaded;
  }
}

absl::StatusOr<Recovery> Recover(const Disk& disk, const std::string& directory,
                                 const RecoveryRequest& request) {
  ASSIGN_OR_RETURN(Recovery recovery, FindStart(disk, directory, request));
  {
    Replayer replayer(*recovery.survey.journal, recovery.tail, recovery.state, request.progress);
    RETURN_IF_ERROR(replayer.RunTo(request.at.value_or(Replayer::kToTheEnd)));
    recovery.counts = replayer.counts();
    if (!request.at) {
      const journal::Cursor& reader = replayer.Finish();
      recovery.end = reader.end();
      recovery.file_bytes = reader.file_bytes();
      for (const absl::Status& flaw : reader.flaws()) recovery.flaws.push_back(flaw);
    }
  }
  if (request.at && recovery.state.index < *request.at) {
    return Fail(Error::kInvalid, "{} has no index {} yet: it is at {}", directory, *request.at,
                recovery.state.index);
  }
  return recovery;
}

}  // namespace epochal::replay
