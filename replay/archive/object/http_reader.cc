#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "base/errors.h"
#include "replay/archive/object/object.h"
#include "replay/archive/v10/faults.h"

namespace epochal::archive {
namespace {

std::optional<uint64_t> CountIn(const std::string& text) {
  uint64_t number = 0;
  return absl::SimpleAtoi(text, &number) && number <= INT64_MAX ? std::optional(number)
                                                                : std::nullopt;
}

Version VersionOf(const http::Head& head, uint64_t size) {
  const std::string etag = head.Get("etag");
  return {size, etag.starts_with("W/") ? "" : etag, head.Get("last-modified")};
}

// Downloads one range, retrying as needed. Each attempt asks for the remaining bytes, of the
// version that the first attempt saw.
class Transfer {
 public:
  Transfer(Object& object, uint64_t offset, uint64_t size, std::optional<Version> pin,
           RangeReader::Sink sink)
      : object_(object),
        next_(offset),
        end_(offset + std::min(size, INT64_MAX - offset)),
        pin_(std::move(pin)),
        sink_(std::move(sink)) {}

  absl::StatusOr<Version> Run() {
    RETURN_IF_ERROR(object_.Retry([this] { return Attempt(); }));
    return *pin_;
  }

 private:
  absl::Status Attempt() {
    http::Request request{
        .headers = {fmt::format("Range: bytes={}-{}", next_, std::max(next_ + 1, end_) - 1)},
        .on_head = std::bind_front(&Transfer::OnHead, this),
        .on_body = std::bind_front(&Transfer::OnBody, this)};
    if (pin_ && !pin_->etag.empty()) request.headers.push_back("If-Match: " + pin_->etag);
    const absl::Status sent = object_.Send(std::move(request));
    if (sent.ok() && unsized_) {
      unsized_->size = next_;
      RETURN_IF_ERROR(Pin(*unsized_));
    }
    if (pin_ && next_ >= std::min(end_, pin_->size) && (sent.ok() || http::IsTransient(sent))) {
      return absl::OkStatus();
    }
    if (unsized_ && next_ > 0 && http::IsTransient(sent))
      return NoRanges();  // It cannot be resumed.
    return sent.ok() ? http::Transient(object_.name() + ": the reply was cut short") : sent;
  }

  absl::Status OnHead(const http::Head& head) {
    discarding_ = head.status == 416;
    unsized_.reset();
    if (head.status == 412 || (head.status == 416 && pin_)) return Changed(object_.name());
    // The object ends before the range starts.
    if (head.status == 416) return Pin(VersionOf(head, next_));
    const std::string encoding = head.Get("content-encoding");
    if (!encoding.empty() && encoding != "identity")
      return Protocol("its bytes are encoded in transit");
    const std::optional<uint64_t> length = CountIn(head.Get("content-length"));
    if (head.status == 200) return OnWhole(head, length);

    const std::vector<std::string> range =
        absl::StrSplit(head.Get("content-range"), absl::ByAnyChar(" -/"));
    if (head.status != 206 || range.size() != 4 || !absl::EqualsIgnoreCase(range[0], "bytes") ||
        !CountIn(range[3])) {
      return Protocol("it has no valid Content-Range");
    }
    RETURN_IF_ERROR(Pin(VersionOf(head, *CountIn(range[3]))));
    reply_end_ = CountIn(range[2]).value_or(INT64_MAX) + 1;
    if (CountIn(range[1]) != next_ || reply_end_ <= next_ ||
        reply_end_ > std::min(std::max(next_ + 1, end_), pin_->size)) {
      return Protocol("its Content-Range is not the one that was asked for");
    }
    return length > reply_end_ - next_ ? Protocol("it has more bytes than its range")
                                       : absl::OkStatus();
  }

  absl::Status OnWhole(const http::Head& head, std::optional<uint64_t> length) {
    if (!length && pin_) length = pin_->size;
    if (length) RETURN_IF_ERROR(Pin(VersionOf(head, *length)));
    if (!length) unsized_ = VersionOf(head, 0);
    reply_end_ = length.value_or(end_);
    return next_ > 0 || reply_end_ > end_ ? NoRanges() : absl::OkStatus();
  }

  absl::Status OnBody(std::string_view bytes) {
    if (discarding_) return absl::OkStatus();
    if (bytes.size() > reply_end_ - next_) {
      return unsized_ ? NoRanges() : Protocol("it has more bytes than its range");
    }
    RETURN_IF_ERROR(sink_(bytes.substr(0, end_ - next_)));
    next_ += bytes.size();
    return absl::OkStatus();
  }

  absl::Status Pin(const Version& seen) {
    RETURN_IF_ERROR(CheckVersion(object_.name(), pin_, seen));
    if (!pin_) pin_ = seen;
    return absl::OkStatus();
  }

  absl::Status NoRanges() const {
    return MakeFault(
        Fault::kNoRanges,
        object_.name() + ": ranges unsupported; the server sends only the whole object");
  }
  absl::Status Protocol(std::string_view what) const {
    return MakeFault(Fault::kProtocol,
                     fmt::format("{}: protocol error in the reply: {}", object_.name(), what));
  }

  Object& object_;
  uint64_t next_;
  const uint64_t end_;
  std::optional<Version> pin_;
  const RangeReader::Sink sink_;

  // The state of the current reply.
  uint64_t reply_end_ = 0;
  bool discarding_ = false;
  std::optional<Version> unsized_;  // Set if the reply is the whole object and has no length.
};

class HttpReader : public RangeReader {
 public:
  explicit HttpReader(std::unique_ptr<Object> object) : object_(std::move(object)) {}

  absl::StatusOr<Version> Read(uint64_t offset, uint64_t size, const std::optional<Version>& pin,
                               const Sink& sink) override {
    return Transfer(*object_, std::min<uint64_t>(offset, INT64_MAX), size, pin, Counting(sink))
        .Run();
  }

  absl::StatusOr<Version> ReadWhole(const std::function<void(const Version&)>& start,
                                    const Sink& sink) override {
    Version version;
    const auto on_head = [&](const http::Head& head) {
      const std::optional<uint64_t> length = CountIn(head.Get("content-length"));
      if (head.status != 200 || !length) {
        return MakeFault(Fault::kProtocol,
                         name() + ": the server does not say how long the object is");
      }
      start(version = VersionOf(head, *length));
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(object_->Retry(
        [&] { return object_->Send({.on_head = on_head, .on_body = Counting(sink)}); }));
    return version;
  }

  std::string name() const override { return object_->name(); }
  std::string identity() const override { return object_->identity(); }
  Traffic traffic() const override { return {object_->requests(), bytes_}; }

 private:
  Sink Counting(const Sink& sink) {
    return [this, &sink](std::string_view bytes) {
      bytes_ += bytes.size();
      return sink(bytes);
    };
  }

  const std::unique_ptr<Object> object_;
  std::atomic<uint64_t> bytes_ = 0;
};

}  // namespace

std::unique_ptr<RangeReader> MakeHttpReader(std::unique_ptr<Object> object) {
  return std::make_unique<HttpReader>(std::move(object));
}

}  // namespace epochal::archive
