#include "tools/bindings/c/host.h"

#include <array>

#include <absl/cleanup/cleanup.h>

#include "base/boundaries.h"
#include "replay/log.h"

namespace epochal::c {

absl::Status Host::CheckListening() const {
  if (callback_ != nullptr) return absl::OkStatus();
  return Fail(Error::kInvalid, "this needs a callback; pass one to epochal_open");
}

absl::StatusOr<std::string> Host::Ask(std::string_view name, Fill fill) {
  RETURN_IF_ERROR(CheckListening());
  Output event;
  json::Writer writer(event);
  writer.Object([&] {
    writer.Name("event").Text(name);
    fill(writer);
  });
  {
    const MutexLock lock(mutex_);
    if (ended_) return Fail(Error::kRefused, "the store is closed");
    ++calls_;
  }
  const absl::Cleanup returned = [this] {
    const MutexLock lock(mutex_);
    if (--calls_ == 0) idle_.NotifyAll();
  };
  epochal_reply reply;
  if (callback_(context_, event.text().c_str(), &reply) == 0) return std::move(reply.text);
  return Fail(Error::kRefused, "the host's step \"{}\" failed{}{}", name,
              reply.text.empty() ? "" : ": ", reply.text);
}

void Host::Tell(std::string_view name, Fill fill) noexcept {
  ThreadStep([&] { return Ask(name, fill).status(); }).IgnoreError();
}

void Host::Log(Severity severity, std::string_view message) noexcept {
  if (callback_ == nullptr) return replay::Log({}, severity, message);
  Tell("log", [&](json::Writer& out) {
    out.Name("severity")
        .Text(std::array{"info", "warning", "error"}[static_cast<size_t>(severity)]);
    out.Name("message").Text(message);
  });
}

void Host::End() {
  const MutexLock lock(mutex_);
  ended_ = true;
  while (calls_ > 0) idle_.Wait(mutex_);
}

}  // namespace epochal::c
