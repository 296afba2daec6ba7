#include "replay/verify.h"

#include "schema/fail.h"
#include "tools/cli/command.h"
#include "tools/cli/sources.h"
#include "tools/cli/terminal.h"
#include "tools/json/writer.h"

namespace epochal::cli {
namespace {

absl::StatusOr<replay::Verification> Check(const std::string& path) {
  journal::FileSystem& fs = journal::FileSystem::Posix();
  ASSIGN_OR_RETURN(const Source source, Identify(path));
  Activity activity("verifying");
  return source.kind == Source::Kind::kStore
             ? replay::VerifyStore(fs, source.path, activity.progress())
             : replay::VerifyImage(fs, source.path);
}

class Verify : public Command {
 public:
  Usage Describe() override {
    return {"verify",
            "Check every checksum, digest and key, and each image against the journal",
            "epochal verify meta",
            {StoreOrImageArgument(), JsonFlag()}};
  }

  absl::StatusOr<Exit> Run(json::Output& out) override {
    ASSIGN_OR_RETURN(const replay::Verification result, Check(path()));
    const bool sound = result.damage.empty();
    for (const absl::Status& damage : result.damage) Complain(MessageOf(damage));
    if (!sound) Complain(kDamageAdvice);
    if (json()) {
      json::Writer writer(out);
      writer.Line([&] {
        writer.Name("ok").Bool(sound);
        writer.Name("index").Number(result.index);
        writer.Name("images").Number(result.images);
        writer.Name("operations").Number(result.operations);
        writer.Name("tornBytes").Number(result.torn_bytes);
        writer.Name("damage").Array([&] {
          for (const absl::Status& damage : result.damage) writer.Text(MessageOf(damage));
        });
      });
    } else {
      out.Print("{}: checked {} and {}, up to index {}\n",
                sound ? Styled("sound", Style::kGood) : Styled("damaged", Style::kBad),
                Count(result.images, "image"), Count(result.operations, "operation"), result.index);
      if (result.torn_bytes > 0) {
        out.Print("{} of a write that was never acknowledged follow\n", Bytes(result.torn_bytes));
      }
    }
    return sound ? Exit::kDone : Exit::kDamaged;
  }
};

}  // namespace

std::unique_ptr<Command> MakeVerify() { return std::make_unique<Verify>(); }

}  // namespace epochal::cli
