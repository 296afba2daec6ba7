#include <algorithm>

#include "base/errors.h"
#include "base/text.h"
#include "epochal/verify.h"
#include "tools/cli/command.h"
#include "tools/cli/render/table.h"
#include "tools/cli/stores.h"
#include "tools/json/write/writer.h"

namespace epochal::cli {
namespace {

std::string Indexes(Stretch stretch) {
  return stretch.first == stretch.last
             ? fmt::format("index {}", stretch.first)
             : fmt::format("indexes {} to {}", stretch.first, stretch.last);
}

class RepairCommand : public Command {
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
    ASSIGN_OR_RETURN(const StorePath store, LocateStore(path()));
    std::optional<Activity> activity("examining");
    std::optional<Diagnosis> found;
    absl::Status outcome;
    if (to_) {
      ASSIGN_OR_RETURN(to_, replay::CleanPath(*to_));
      const absl::StatusOr<uint64_t> saved =
          Repair(store, *to_, {at_, activity->progress(), &found});
      if (!found) return saved.status();
      if (saved.ok()) saved_ = *saved;
      // If nothing can be saved, the report says so.
      if (!found->savable.empty() || !absl::IsDataLoss(saved.status())) outcome = saved.status();
    } else {
      ASSIGN_OR_RETURN(found, Diagnose(store, activity->progress()));
      outcome = found->too_new;
    }
    activity.reset();
    const Diagnosis& diagnosis = *found;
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
        for (const Stretch& stretch : diagnosis.savable) {
          writer.Object([&] {
            writer.Name("from").Number(stretch.first);
            writer.Name("to").Number(stretch.last);
          });
        }
      });
      writer.Name("failedTables").Array([&] {
        for (const std::string& name : diagnosis.failed_tables) writer.Text(name);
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
    for (const Stretch& stretch : diagnosis.savable) {
      table.Add({"can save", Indexes(stretch)});
    }
    const uint64_t last = diagnosis.savable.back().last;
    if (last < diagnosis.reached && diagnosis.too_new.ok() && all_read) {
      table.Add({"lost", Indexes({last + 1, diagnosis.reached}) + ", and any later"}, Style::kBad);
    }
    for (const std::string& name : diagnosis.failed_tables) {
      table.Add(
          {"lost",
           fmt::format("keys of table {}, which is saved as failed; rebuild it from its segments",
                       Quote(name))},
          Style::kBad);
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

std::unique_ptr<Command> MakeRepair() { return std::make_unique<RepairCommand>(); }

}  // namespace epochal::cli
