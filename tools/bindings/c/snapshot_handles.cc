// A snapshot, and a cursor over its keys.
#include <array>

#include "replay/internals.h"
#include "tools/bindings/c/handle.h"
#include "tools/json/write/state_writer.h"

namespace epochal::c {
namespace {

class KeysHandle : public epochal_handle {
 public:
  KeysHandle(KeyCursor cursor, uint64_t index) : cursor_(std::move(cursor)), index_(index) {}

  absl::StatusOr<protocol::Answer> Answer(Call& call) override {
    if (call.envelope.verb != "read") return epochal_handle::Answer(call);
    const protocol::Request request = call.request();
    if (request.name != "next") return request.Unknown(std::array<std::string_view, 1>{"next"});
    RETURN_IF_ERROR(request.Read({}));
    return protocol::MakeAnswer([&](json::Writer& out) -> absl::StatusOr<uint64_t> {
      absl::Status read;
      if (call.is_packed()) {
        read = ReadSome([&] {
          call.output.AddKey(cursor_.key());
          call.output.AddLocation(&cursor_.location());
        });
      } else {
        const auto write = [&] {
          out.KeyMember(cursor_.key());
          json::WriteLocation(cursor_.location(), out);
        };
        out.Name("keys").Array([&] { read = ReadSome([&] { out.Object(write); }); });
      }
      RETURN_IF_ERROR(read);
      return index_;
    });
  }

 private:
  // After a failure the cursor has passed keys that the host never got, so it goes no further.
  absl::Status ReadSome(absl::FunctionRef<void()> take) {
    constexpr int kKeysPerCall = 1000;
    failure_.Update(PublicCall([&]() -> absl::Status {
      for (int i = 0; i < kKeysPerCall && failure_.ok(); ++i) {
        ASSIGN_OR_RETURN(const bool more, cursor_.Next());
        if (!more) break;
        take();
      }
      return absl::OkStatus();
    }));
    return failure_;
  }

  KeyCursor cursor_;
  const uint64_t index_;
  absl::Status failure_;
};

struct SnapshotHandle : Holding<Snapshot> {
  using Holding::Holding;

  absl::StatusOr<protocol::Answer> Answer(Call& call) override {
    if (call.request().Is("do", "close")) return Done(held.index());  // It has nothing to write.
    if (call.envelope.verb != "read") return epochal_handle::Answer(call);
    return AnswerRead({replay::Internals::SourceOf(held)}, call);
  }

  absl::StatusOr<Taken> Take(Call& call) override {
    const protocol::Request request = call.request();
    if (request.name != "keys") return request.Unknown(std::array<std::string_view, 1>{"keys"});
    std::string table;
    uint32_t partition = 0;
    RETURN_IF_ERROR(request.Read({{"table", &table, kRequired}, {"partition", &partition}}));
    ASSIGN_OR_RETURN(KeyCursor cursor, held.ScanKeys(table, partition));
    return Taken{std::make_unique<KeysHandle>(std::move(cursor), held.index()), Done(held.index())};
  }
};

}  // namespace

Taken SnapshotHandleOf(Snapshot snapshot) {
  const uint64_t index = snapshot.index();
  return {std::make_unique<SnapshotHandle>(std::move(snapshot)), Done(index)};
}

}  // namespace epochal::c
