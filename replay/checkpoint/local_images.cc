#include "replay/checkpoint/local_images.h"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "base/errors.h"
#include "replay/image/image.h"
#include "replay/log.h"

namespace epochal::replay {
namespace {

// An image, or the empty store, and the journal from there to the next image that is kept.
struct Period {
  uint64_t index = 0;
  uint64_t image_bytes = 0;
  uint64_t journal_bytes = 0;
  int64_t ended = 0;  // When its journal was last written to.
};

// Plans one trim on a list of the files, and then carries it out.
class Trimmer {
 public:
  Trimmer(const Disk& disk, const std::string& directory, RunFolder& runs)
      : disk_(disk), directory_(directory), runs_(runs) {}

  absl::Status Survey(std::optional<uint64_t> sound) {
    RETURN_IF_ERROR(ListPeriods());
    // With no second image, the whole journal is the fallback.
    while (needed_.size() < 2 && !history_.empty()) {
      const bool usable = history_.size() == 1 || history_.back().index == sound;
      ASSIGN_OR_RETURN(const bool keep,
                       usable ? absl::StatusOr<bool>(true) : IsSound(history_.back().index));
      if (keep) needed_.push_back(history_.back().index);
      history_.pop_back();
    }
    return absl::OkStatus();
  }

  // With `without`, as if that spare were gone.
  uint64_t HistoryBytes(std::optional<size_t> without = std::nullopt) const {
    uint64_t bytes = 0;
    std::set<RunName> counted;
    const auto count_runs = [&](uint64_t image) {
      uint64_t added = 0;
      if (const auto named = runs_of_.find(image); named != runs_of_.end()) {
        for (const auto& [name, size] : named->second)
          added += counted.insert(name).second ? size : 0;
      }
      return added;
    };
    for (const uint64_t image : needed_) count_runs(image);
    for (size_t at = 0; at < history_.size(); ++at) {
      bytes += history_[at].journal_bytes;
      if (at != without) bytes += history_[at].image_bytes + count_runs(history_[at].index);
    }
    return bytes;
  }

  absl::Status FitAge(std::chrono::seconds age) {
    const int64_t now = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
    const auto expired = [&](size_t at) { return now - history_[at].ended >= age.count(); };
    while (!history_.empty() && expired(0)) {
      // The history may start only at a sound image, and must not lose what is younger for that.
      bool may_start = true;
      if (history_.size() > 1) {
        ASSIGN_OR_RETURN(may_start, IsSound(history_[1].index));
      }
      may_start ? DropOldest() : Join(1);
    }
    return absl::OkStatus();
  }

  absl::Status FitBytes(uint64_t bytes) {
    while (HistoryBytes() > bytes) {
      // If some of the journal must go in any case, the last spare lets the newer part stay.
      bool cut = history_.size() == 1;
      if (history_.size() == 2 && HistoryBytes(/*without=*/1) > bytes) {
        ASSIGN_OR_RETURN(cut, IsSound(history_[1].index));
      }
      cut ? DropOldest() : DropSpare();
    }
    return absl::OkStatus();
  }

  void DropFallback() { needed_.resize(1); }

  // Returns how many bytes it freed.
  absl::StatusOr<uint64_t> Delete(journal::Appender& journal) {
    const uint64_t start = history_.empty() ? needed_.back() : history_.front().index;
    uint64_t freed = 0;
    for (const auto& [first_index, bytes] : logs_) freed += first_index <= start ? bytes : 0;
    if (freed > 0) RETURN_IF_ERROR(journal.Trim(start + 1));
    for (const auto& [index, bytes] : images_) {
      if (index >= start && !doomed_.contains(index)) continue;
      RETURN_IF_ERROR(journal::Remove(disk_, ImagePath(directory_, index)));
      freed += bytes;
    }
    ASSIGN_OR_RETURN(const uint64_t of_runs, runs_.DeleteUnused());
    return freed + of_runs;
  }

 private:
  absl::Status ListPeriods() {
    ASSIGN_OR_RETURN(const std::vector<uint64_t> images, ListImages(disk_, directory_));
    ASSIGN_OR_RETURN(const auto logs, journal::ListLogs(disk_, directory_));
    ASSIGN_OR_RETURN(const journal::MarkReading reading, journal::ReadMark(disk_, directory_));
    const uint64_t earliest = reading.mark.oldest_log - 1;
    history_ = {{.index = earliest}};
    for (const uint64_t index : images) {
      ASSIGN_OR_RETURN(images_[index], journal::FileSize(disk_, ImagePath(directory_, index)));
      ASSIGN_OR_RETURN(runs_of_[index], runs_.RunsOfImage(index));
      if (index > earliest) history_.push_back({.index = index});
      if (index >= earliest) history_.back().image_bytes = images_[index];
    }
    size_t at = 0;
    for (const uint64_t first_index : logs) {
      ASSIGN_OR_RETURN(const journal::Attributes file,
                       journal::Stat(disk_, journal::LogPath(directory_, first_index)));
      logs_[first_index] = file.size;
      if (first_index <= earliest) continue;
      while (at + 1 < history_.size() && history_[at + 1].index < first_index) ++at;
      history_[at].journal_bytes += file.size;
      history_[at].ended = file.modified;
    }
    return absl::OkStatus();
  }

  // Whether a recovery could start from it. One that cannot be read just now is an error, and one
  // from another store or history is left for the operator.
  absl::StatusOr<bool> IsSound(uint64_t index) {
    const absl::StatusOr<Image> image = Image::Open(disk_, directory_, index);
    if (!absl::IsDataLoss(image.status())) RETURN_IF_ERROR(image.status());
    ASSIGN_OR_RETURN(const bool lacks_runs, runs_.Lacks(runs_of_[index]));
    if (!image.ok() || lacks_runs) {
      doomed_.insert(index);
      return false;
    }
    const auto file = journal::File::Open(disk_, journal::LogPath(directory_, index + 1),
                                          journal::File::Mode::kRead);
    const auto next = file.ok() ? journal::ReadLogHeader(*file) : file.status();
    if (absl::IsUnavailable(next.status())) return next.status();
    return next.ok() && next->identity.id == image->header().store &&
           next->start == image->header().position;
  }

  void DropOldest() { history_.erase(history_.begin()); }

  // The one between the shortest stretches of journal, so that those that stay are spread evenly.
  void DropSpare() {
    const auto around = [this](size_t at) {
      return history_[at - 1].journal_bytes + history_[at].journal_bytes;
    };
    size_t least = 1;
    for (size_t at = 2; at < history_.size(); ++at) {
      if (around(at) < around(least)) least = at;
    }
    doomed_.insert(history_[least].index);
    Join(least);
  }

  // Gives a period's journal to the one before it.
  void Join(size_t at) {
    history_[at - 1].journal_bytes += history_[at].journal_bytes;
    history_[at - 1].ended = history_[at].ended;
    history_.erase(history_.begin() + static_cast<ptrdiff_t>(at));
  }

  const Disk& disk_;
  const std::string& directory_;
  RunFolder& runs_;
  std::map<uint64_t, RunSizes> runs_of_;  // By the index of the image.
  std::map<uint64_t, uint64_t> images_;   // Their sizes, by index.
  std::map<uint64_t, uint64_t> logs_;     // Their sizes, by first index.
  std::vector<uint64_t> needed_;          // The newest image, and then the fallback.
  std::vector<Period> history_;           // Oldest first.
  std::set<uint64_t> doomed_;             // Images that go although the history reaches them.
};

}  // namespace

absl::Status LocalImages::Saved(Cut cut) {
  cut.state = {};  // It may keep the images mapped that are about to be deleted.
  return Trim(cut.header.position.index, cut.drop_history ? 0 : limits_.bytes);
}

absl::Status LocalImages::Trim(std::optional<uint64_t> sound, uint64_t history_bytes) {
  const MutexLock lock(mutex_);
  Trimmer trimmer(disk_, directory_, *runs_);
  RETURN_IF_ERROR(trimmer.Survey(sound));
  RETURN_IF_ERROR(trimmer.FitAge(limits_.age));
  RETURN_IF_ERROR(trimmer.FitBytes(history_bytes));
  return trimmer.Delete(journal_).status();
}

bool LocalImages::GiveUpHistory() {
  const uint64_t freed = FreeSomeBytes().value_or(0);
  if (freed == 0) return false;
  Log(logger_, Severity::kWarning,
      fmt::format("the disk of {} is full, so {} bytes of its history were deleted; make room, "
                  "or keep less with `epochal settings --history`",
                  directory_, freed));
  return true;
}

absl::StatusOr<uint64_t> LocalImages::FreeSomeBytes() {
  const MutexLock lock(mutex_);
  Trimmer trimmer(disk_, directory_, *runs_);
  RETURN_IF_ERROR(trimmer.Survey(std::nullopt));
  const uint64_t bytes = trimmer.HistoryBytes();
  if (bytes == 0) trimmer.DropFallback();
  RETURN_IF_ERROR(trimmer.FitBytes(bytes / 2));
  return trimmer.Delete(journal_);
}

}  // namespace epochal::replay
