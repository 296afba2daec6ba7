// The commands `export` and `restore`.
#include "base/errors.h"
#include "base/text.h"
#include "replay/archive/bundle/writer.h"
#include "replay/archive/object/object.h"
#include "tools/cli/command.h"
#include "tools/cli/files.h"
#include "tools/cli/render/terminal.h"
#include "tools/cli/sources.h"
#include "tools/cli/stores.h"
#include "tools/json/write/writer.h"

namespace epochal::cli {
namespace {

void Announce(std::string_view verb, const std::string& path, const archive::BundleInfo& bundle,
              bool as_json, Output& out) {
  if (!as_json) {
    return out.Print("{} index {} to {} ({}), stateHash {:016x}\n", verb, bundle.index,
                     Printable(path), Bytes(bundle.bytes), bundle.state_hash);
  }
  json::Writer writer(out);
  writer.Line([&] {
    writer.Name("index").Number(bundle.index);
    writer.Name("stateHash").Hash(bundle.state_hash);
    writer.Name("path").Text(path);
    writer.Name("bytes").Number(bundle.bytes);
  });
}

class Export : public Command {
 public:
  Usage Describe() override {
    return {"export",
            "Write a store's state as one bundle, also beside its writer",
            "epochal export meta -o s3://backups/meta.bundle",
            {StoreArgument(),
             {"-o,--output", &url_, "A file, or an s3:// or http(s):// URL", "URL"},
             JsonFlag()}};
  }

  absl::StatusOr<Exit> Run(Output& out) override {
    if (url_.empty() || url_ == "-") return Fail(Error::kInvalid, "-o needs a file or a URL");
    if (const auto file = archive::LocalPathOf(url_)) RETURN_IF_ERROR(CheckNotOfAStore(*file));
    ASSIGN_OR_RETURN(const replay::Recovery recovery, RecoverToRead(path(), /*from_start=*/false));
    const Activity activity("exporting");
    ASSIGN_OR_RETURN(const archive::BundleInfo bundle,
                     archive::WriteBundle(recovery.state, recovery.Header(), url_, {}));
    Announce("exported", ShownName(url_), bundle, json(), out);
    return Exit::kDone;
  }

 private:
  std::string url_;
};

class Restore : public Command {
 public:
  Usage Describe() override {
    return {"restore",
            "Make a store from a bundle; run it again to resume",
            "epochal restore s3://backups/meta.bundle meta",
            {{"URL", &url_, "The bundle's path or URL"},
             {"NEWDIR", &directory_, "Missing or empty"},
             JsonFlag()}};
  }

  absl::StatusOr<Exit> Run(Output& out) override {
    const Activity activity("restoring");
    ASSIGN_OR_RETURN(const archive::BundleInfo bundle, archive::Restore(url_, directory_));
    Announce("restored", directory_, bundle, json(), out);
    return Exit::kDone;
  }

 private:
  std::string url_;
  std::string directory_;
};

}  // namespace

std::unique_ptr<Command> MakeExport() { return std::make_unique<Export>(); }
std::unique_ptr<Command> MakeRestore() { return std::make_unique<Restore>(); }

}  // namespace epochal::cli
