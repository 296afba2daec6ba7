#include "replay/admin/verify.h"

#include "base/errors.h"
#include "replay/archive/bundle/reader.h"
#include "tools/cli/command.h"
#include "tools/cli/files.h"
#include "tools/cli/render/terminal.h"
#include "tools/cli/sources.h"
#include "tools/cli/stores.h"
#include "tools/json/write/writer.h"

namespace epochal::cli {
namespace {

// Never uses a persistent cache, because that would verify the cache instead of the bundle.
absl::StatusOr<replay::Verification> CheckBundle(const std::string& url,
                                                 const RemoteFlags& remote) {
  const auto bundle = archive::Bundle::Open(url, {.allow_whole = remote.whole});
  const absl::Status audit = bundle.ok() ? (*bundle)->LoadAudited().status() : bundle.status();
  replay::Verification result;
  result.images = 1;
  if (bundle.ok()) result.index = (*bundle)->info().index;
  if (!absl::IsDataLoss(audit)) RETURN_IF_ERROR(audit);
  if (!audit.ok()) result.damage.push_back(audit);
  return result;
}

absl::StatusOr<replay::Verification> Check(const std::string& path, const RemoteFlags& remote) {
  const journal::Disk fs;
  ASSIGN_OR_RETURN(const Source source, Identify(path));
  RETURN_IF_ERROR(CheckNotText(source));
  Activity activity("verifying");
  if (source.kind == Source::Kind::kBundle) return CheckBundle(source.path, remote);
  if (source.kind != Source::Kind::kStore) return replay::VerifyImage(fs, source.path);
  ASSIGN_OR_RETURN(const StorePlace store, LocateStore(source.path));
  return replay::VerifyStore(fs, store.directory, activity.progress(), store.remote.get());
}

class Verify : public Command {
 public:
  Usage Describe() override {
    return {"verify",
            "Check every checksum, digest and key, and each image against the journal",
            "epochal verify meta",
            {StoreOrImageArgument(), remote_.WholeFlag(), JsonFlag()}};
  }

  absl::StatusOr<Exit> Run(Output& out) override {
    ASSIGN_OR_RETURN(const replay::Verification result, Check(path(), remote_));
    const bool sound = result.damage.empty();
    for (const absl::Status& damage : result.damage) Complain(MessageOf(damage));
    if (!sound && NamesStore()) Complain(kDamageAdvice);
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

 private:
  RemoteFlags remote_;
};

}  // namespace

std::unique_ptr<Command> MakeVerify() { return std::make_unique<Verify>(); }

}  // namespace epochal::cli
