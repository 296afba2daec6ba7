#include "replay/archive/object/upload.h"

#include <sys/stat.h>

#include "base/boundaries.h"
#include "journal/io/file.h"
#include "replay/archive/object/object.h"
#include "replay/directory/create.h"
#include "replay/directory/scratch.h"

namespace epochal::archive {
namespace {

using http::Body;

absl::Status WriteLocal(const std::string& path, const Body& body) {
  constexpr size_t kWriteBytes = size_t{1} << 20;
  if (struct stat info{}; stat(path.c_str(), &info) == 0 && !S_ISREG(info.st_mode)) {
    return Fail(Error::kInvalid, "{} is not a file; name one to write", path);
  }
  return replay::WriteWhole(path, [&body](const journal::File& file) -> absl::Status {
    std::string held;
    for (uint64_t offset = 0; offset < body.size(); offset += held.size()) {
      const Body step = body.Slice(offset, kWriteBytes);
      held.clear();
      while (held.size() < step.size()) held += step.At(held.size());
      RETURN_IF_ERROR(file.Write(offset, held));
    }
    return absl::OkStatus();
  });
}

struct Reply {
  std::string etag;
  std::string body;
};

// Sends a request, retrying transient failures. `request.url` is a query, as for Object::Send.
absl::StatusOr<Reply> Call(Object& object, http::Request request) {
  Reply reply;
  request.on_head = [&](const http::Head& head) {
    reply = {head.Get("etag"), ""};
    if (head.status / 100 == 2) return absl::OkStatus();
    return Fail(Error::kIo, "{}: the server answered {}", object.name(), head.status);
  };
  request.on_body = [&reply](std::string_view bytes) {
    reply.body += bytes;
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(object.Retry([&] {
    RETURN_IF_ERROR(object.Send(request));
    // S3 can fail after it has answered 200.
    if (!object.is_s3() || reply.body.find("<Error>") == std::string::npos) return absl::OkStatus();
    return http::Transient(
        fmt::format("{}: the upload failed with {}", object.name(), XmlText(reply.body, "Code")));
  }));
  return reply;
}

// Puts a whole object, or with a query one part of it.
absl::StatusOr<Reply> Put(Object& object, const std::string& query, const Body& body) {
  // A smaller body fits the sockets' buffers, so sending it in vain costs less than asking first.
  constexpr uint64_t kLargeBodyBytes = uint64_t{1} << 20;
  http::Request request{.method = "PUT", .url = query, .body = body};
  if (object.is_s3()) {
    // A bucket with Object Lock takes no body without a checksum. Other URLs get none, since a
    // presigned URL may allow no further header.
    if (const auto md5 = http::ContentMd5(body)) request.headers.push_back("Content-MD5: " + *md5);
    request.expect_continue = body.size() >= kLargeBodyBytes;
  }
  return Call(object, std::move(request));
}

// An upload to S3 in parts.
class MultipartUpload {
 public:
  explicit MultipartUpload(Object& object) : object_(object) {}

  absl::Status Run(const Body& body, uint64_t part_bytes) {
    ASSIGN_OR_RETURN(const Reply begun,
                     Call(object_, {.method = "POST",
                                    .url = "?uploads=",
                                    .headers = {fmt::format("{}: {}", kStampHeader, stamp_)}}));
    id_parameter_ = "uploadId=" + http::EncodeQueryValue(XmlText(begun.body, "UploadId"));
    absl::Status put = PublicCall([&] { return PutParts(body, part_bytes); });
    // Parts that are left behind cost money.
    if (!put.ok()) object_.Send({.method = "DELETE", .url = "?" + id_parameter_}).IgnoreError();
    return put;
  }

 private:
  static constexpr const char* kStampHeader = "x-amz-meta-epochal-upload";

  absl::Status PutParts(const Body& body, uint64_t part_bytes) {
    std::string list = "<CompleteMultipartUpload>";
    for (uint64_t number = 1, offset = 0; offset < body.size(); ++number, offset += part_bytes) {
      const std::string query = fmt::format("?partNumber={}&{}", number, id_parameter_);
      ASSIGN_OR_RETURN(const Reply put, Put(object_, query, body.Slice(offset, part_bytes)));
      list +=
          fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", number, put.etag);
    }
    return Complete(list + "</CompleteMultipartUpload>");
  }

  // An attempt whose reply was lost may have completed the upload, and then a repeat finds none.
  // So after any failure, the object itself says whether it was stored.
  absl::Status Complete(const std::string& list) {
    const absl::Status completed =
        Call(object_, {.method = "POST", .url = "?" + id_parameter_, .body = {list}}).status();
    if (completed.ok()) return absl::OkStatus();
    const absl::Status found = object_.Retry([this] { return FindStamp(); });
    if (found.ok()) return absl::OkStatus();
    return Fail(Error::kIo, "{}; looking for the finished object: {}; write it again",
                MessageOf(completed), MessageOf(found));
  }

  // Succeeds if the object is this upload's. A miss is transient, because the server may still be
  // joining the parts.
  absl::Status FindStamp() {
    std::optional<std::string> stamp;
    const auto on_head = [&stamp](const http::Head& head) {
      stamp = head.Get(kStampHeader);
      return absl::CancelledError();  // The body is not needed.
    };
    absl::Status sent = object_.Send({.headers = {"Range: bytes=0-0"}, .on_head = on_head});
    if (stamp == stamp_) return absl::OkStatus();
    if (stamp) return http::Transient("another object is in its place");
    return absl::IsNotFound(sent) ? http::Transient("it is not there") : sent;
  }

  Object& object_;
  // Goes into the object's metadata, and tells it from an older or a rival object of its name.
  // The ETag cannot, since its form depends on the server and on the bucket's encryption.
  const std::string stamp_ =
      fmt::format("{:016x}{:016x}", replay::RandomWord(), replay::RandomWord());
  std::string id_parameter_;
};

}  // namespace

absl::Status Upload(const std::string& url, const Body& body, const WriteOptions& options) {
  if (const auto path = LocalPathOf(url)) return WriteLocal(*path, body);
  ASSIGN_OR_RETURN(const auto object, Object::Locate(url, options.source));
  const uint64_t part_bytes = std::max<uint64_t>(options.part_bytes, 1);
  if (!object->is_s3() || body.size() <= part_bytes) return Put(*object, "", body).status();
  return MultipartUpload(*object).Run(body, part_bytes);
}

absl::Status DeleteObject(const std::string& url, const SourceOptions& options) {
  if (const auto path = LocalPathOf(url)) return journal::Remove({}, *path);
  ASSIGN_OR_RETURN(const auto object, Object::Locate(url, options));
  const absl::Status deleted = Call(*object, {.method = "DELETE"}).status();
  return absl::IsNotFound(deleted) ? absl::OkStatus() : deleted;
}

}  // namespace epochal::archive
