#include "replay/admin/repair.h"

#include <algorithm>
#include <filesystem>

#include "base/errors.h"
#include "tools/cli/command.h"
#include "tools/cli/render/table.h"
#include "tools/cli/stores.h"
#include "tools/json/write/writer.h"

namespace epochal::cli {
namespace {

using replay::Diagnosis;
using replay::Stretch;

std::vector<Stretch> Joined(const std::vector<Stretch>& stretches) {
  std::vector<Stretch> joined;
  for (const Stretch& stretch : stretches) {
    if (joined.empty() || stretch.first > joined.back().last + 1) joined.push_back(stretch);
    joined.back().last = stretch.last;
  }
  return joined;
}

std::string Indexes(Stretch stretch) {
  return stretch.first == stretch.last
             ? fmt::format("index {}", stretch.first)
             : fmt::format("indexes {} to {}", stretch.first, stretch.last);
}

absl::Status CheckOutside(const std::string& target, const std::string& directory) {
  namespace fs = std::filesystem;
  std::error_code ignored;  // A path that cannot be resolved cannot be written to either.
  for (fs::path at = fs::weakly_canonical(fs::absolute(target, ignored), ignored);
       at.has_relative_path(); at = at.parent_path()) {
    if (fs::equivalent(at, directory, ignored)) {
      return Fail(Error::kInvalid, "--to must name a directory outside {}", directory);
    }
  }
  return absl::OkStatus();
}

class Repair : public Command {
 public:
  Usage Describe() override {
    return {"repair",
            "Say what is damaged and which indexes can be saved, and save one as a new store",
            "epochal repair meta --to meta.new",
            {StoreArgument(),
             {"--to", &to_, "Write the longest sound state there. DIR is never changed", "NEWDIR"},
             {"--at", &at_, "With --to: the state at this index instead", "N"},
             JsonFlag()}};
  }

  absl::StatusOr<Exit> Run(Output& out) override {
    if (at_ && !to_) return Fail(Error::kInvalid, "--at needs --to NEWDIR");
    ASSIGN_OR_RETURN(const StorePlace store, LocateStore(path()));
    if (to_) {
      ASSIGN_OR_RETURN(to_, replay::CleanPath(*to_));
      RETURN_IF_ERROR(CheckOutside(*to_, store.directory));
    }
    std::optional<Activity> activity("examining");
    ASSIGN_OR_RETURN(const Diagnosis diagnosis,
                     replay::Diagnose(journal::Disk(), store.directory, activity->progress(),
                                      store.remote.get()));
    // What cannot be read or understood may hold later indexes, so then the user must choose one.
    absl::Status outcome = at_ ? absl::OkStatus() : diagnosis.too_new;
    if (to_ && !at_ && !diagnosis.Unreadable().ok()) {
      outcome.Update(Reworded(diagnosis.Unreadable(),
                              "nothing was saved, since what could not be read may hold more; mend "
                              "that, or name the index to save with --at"));
    }
    if (to_ && outcome.ok() && (at_ || !diagnosis.savable.empty())) {
      const uint64_t index = at_ ? *at_ : diagnosis.savable.back().last;
      outcome = replay::Salvage(diagnosis, index, *to_, activity.emplace("saving").progress());
      if (outcome.ok()) saved_ = index;
    }
    activity.reset();
    json() ? WriteJson(diagnosis, out) : WriteText(diagnosis, out);
    RETURN_IF_ERROR(outcome);
    Exit exit = Exit::kDone;
    for (const absl::Status& damage : diagnosis.damage) exit = std::max(exit, ExitFor(damage));
    return saved_ ? Exit::kDone : exit;
  }

 private:
  void WriteJson(const Diagnosis& diagnosis, Output& out) const {
    json::Writer writer(out);
    writer.Line([&] {
      writer.Name("damage").Array([&] {
        for (const absl::Status& damage : diagnosis.damage) writer.Text(MessageOf(damage));
      });
      writer.Name("savable").Array([&] {
        for (const Stretch& stretch : Joined(diagnosis.savable)) {
          writer.Object([&] {
            writer.Name("from").Number(stretch.first);
            writer.Name("to").Number(stretch.last);
          });
        }
      });
      writer.Name("reached").Number(diagnosis.reached);
      writer.Name("saved");
      saved_ ? writer.Number(*saved_) : writer.Null();
    });
  }

  void WriteText(const Diagnosis& diagnosis, Output& out) const {
    Table table(out, {"", ""});
    if (diagnosis.damage.empty()) table.Add({"damage", "none"});
    for (const absl::Status& damage : diagnosis.damage) {
      table.Add(
          {absl::IsDataLoss(damage) ? "damage" : "unreadable", std::string(MessageOf(damage))},
          Style::kBad);
    }
    const bool all_read = diagnosis.Unreadable().ok();
    if (diagnosis.savable.empty()) {
      return table.Add({"can save", all_read ? "nothing; restore a copy"
                                             : "not known until everything can be read"});
    }
    for (const Stretch& stretch : Joined(diagnosis.savable)) {
      table.Add({"can save", Indexes(stretch)});
    }
    const uint64_t last = diagnosis.savable.back().last;
    if (last < diagnosis.reached && diagnosis.too_new.ok() && all_read) {
      table.Add({"lost", Indexes({last + 1, diagnosis.reached}) + ", and any later"}, Style::kBad);
    }
    if (saved_) {
      table.Add({"saved", fmt::format("index {} as the new store {}", *saved_, *to_)},
                Style::kGood);
    } else if (!all_read) {
      table.Add({"next", "mend what stops the reading, and run this again: more may be sound"});
    } else if (!to_ && !diagnosis.damage.empty()) {
      table.Add({"next", fmt::format("add `--to NEWDIR` to save index {} as a new store", last)});
    }
  }

  std::optional<std::string> to_;
  std::optional<uint64_t> at_;
  std::optional<uint64_t> saved_;
};

}  // namespace

std::unique_ptr<Command> MakeRepair() { return std::make_unique<Repair>(); }

}  // namespace epochal::cli
