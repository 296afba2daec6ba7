#include "replay/archive/upload.h"

#include <sys/stat.h>

#include <absl/strings/str_replace.h>

#include "journal/file.h"
#include "replay/archive/object.h"
#include "replay/create.h"
#include "schema/fail.h"

namespace epochal::archive {
namespace {

using Pieces = std::vector<std::string_view>;

absl::Status WriteLocal(const std::string& path, const Pieces& pieces) {
  constexpr size_t kWriteBytes = size_t{1} << 20;
  if (struct stat info{}; stat(path.c_str(), &info) == 0 && !S_ISREG(info.st_mode)) {
    return Fail(Error::kInvalid, "{} is not a file; name one to write", path);
  }
  journal::FileSystem& fs = journal::FileSystem::Posix();
  const std::string scratch = fmt::format("{}.{:016x}.scratch", path, replay::RandomWord());
  const auto write = [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const auto file,
                     journal::File::Open(fs, scratch, journal::File::Mode::kReplace));
    std::string held;
    uint64_t offset = 0;
    for (const std::string_view& piece : pieces) {
      held += piece;
      if (held.size() < kWriteBytes && &piece != &pieces.back()) continue;
      RETURN_IF_ERROR(file.Write(offset, held));
      offset += held.size();
      held.clear();
    }
    return journal::Publish(fs, file, path);
  };
  absl::Status written = write();
  if (!written.ok()) journal::Remove(fs, scratch).IgnoreError();
  return written;
}

std::vector<Pieces> Divide(const Pieces& pieces, uint64_t part_bytes) {
  std::vector<Pieces> parts;
  uint64_t room = 0;
  for (std::string_view piece : pieces) {
    while (!piece.empty()) {
      if (room == 0) {
        parts.emplace_back();
        room = part_bytes;
      }
      const std::string_view taken = parts.back().emplace_back(piece.substr(0, room));
      piece.remove_prefix(taken.size());
      room -= taken.size();
    }
  }
  return parts;
}

struct Reply {
  std::string etag;
  std::string body;
};

absl::StatusOr<Reply> Call(Object& object, const char* method, const std::string& query,
                           const Pieces& body) {
  Reply reply;
  const auto on_head = [&](const http::Head& head) {
    reply = {head.Get("etag"), ""};
    if (head.status / 100 == 2) return absl::OkStatus();
    return Fail(Error::kIo, "{}: the server answered {}", object.name(), head.status);
  };
  const auto on_body = [&reply](std::string_view bytes) {
    reply.body += bytes;
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(object.Retry([&] {
    RETURN_IF_ERROR(object.Send(
        {.method = method, .url = query, .body = body, .on_head = on_head, .on_body = on_body}));
    // S3 can fail after it has answered 200.
    if (!object.is_s3() || reply.body.find("<Error>") == std::string::npos) return absl::OkStatus();
    return http::Transient(
        fmt::format("{}: the upload failed with {}", object.name(), XmlText(reply.body, "Code")));
  }));
  return reply;
}

// libcurl signs a query as it is given, so its parameters are sorted here, and each has its "=".
absl::Status PutParts(Object& object, const std::vector<Pieces>& parts, const std::string& upload) {
  std::string list = "<CompleteMultipartUpload>";
  for (size_t number = 1; number <= parts.size(); ++number) {
    ASSIGN_OR_RETURN(
        const Reply put,
        Call(object, "PUT", fmt::format("?partNumber={}&{}", number, upload), parts[number - 1]));
    list +=
        fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", number, put.etag);
  }
  list += "</CompleteMultipartUpload>";
  return Call(object, "POST", "?" + upload, {list}).status();
}

}  // namespace

absl::Status Upload(const std::string& url, const Pieces& pieces, const WriteOptions& options) {
  if (const auto path = LocalPathOf(url)) return WriteLocal(*path, pieces);
  ASSIGN_OR_RETURN(const auto object, Object::Locate(url, options.source));
  const std::vector<Pieces> parts = Divide(pieces, std::max<uint64_t>(options.part_bytes, 1));
  if (!object->is_s3() || parts.size() == 1) return Call(*object, "PUT", "", pieces).status();

  ASSIGN_OR_RETURN(const Reply begun, Call(*object, "POST", "?uploads=", {}));
  const std::string upload =
      "uploadId=" +
      absl::StrReplaceAll(http::EncodePath(XmlText(begun.body, "UploadId")), {{"/", "%2F"}});
  absl::Status put = PutParts(*object, parts, upload);
  // Parts that are left behind cost money.
  if (!put.ok()) object->Send({.method = "DELETE", .url = "?" + upload}).IgnoreError();
  return put;
}

}  // namespace epochal::archive
