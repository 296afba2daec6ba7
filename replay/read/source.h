#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include "base/boundaries.h"
#include "replay/image/loaded.h"

namespace epochal::replay {

// A value, and an index at which the state has it.
template <typename T>
struct Indexed {
  uint64_t index = 0;
  T value;
};

// The state behind Reads and the protocol: an open store's, or a snapshot's. Any thread may call.
class ReadSource {
 public:
  using SharedPartition = state::Cow<state::Partition>;

  virtual ~ReadSource() = default;

  virtual absl::StatusOr<uint64_t> Index() = 0;

  // Each returns `take(part)`, a StatusOr. Commits to that part wait meanwhile, so `take` should
  // make a small value or an O(1) copy. See LiveState for what the catalog and the views hold.
  template <typename Take>
  auto ReadCatalog(std::optional<std::string_view> table, const Take& take) {
    return Taking<state::State>(take, [&](auto visit) { return VisitCatalog(table, visit); });
  }
  template <typename Take>
  auto ReadViews(const Take& take) {
    return Taking<state::State>(take, [&](auto visit) { return VisitViews(visit); });
  }
  template <typename Take>
  auto ReadPartition(std::string_view table, uint32_t number, const Take& take) {
    return Taking<SharedPartition>(
        take, [&](auto visit) { return VisitPartition(table, number, visit); });
  }

  // Copies that share their keys with the state.
  virtual absl::StatusOr<Indexed<state::Table>> CopyTable(std::string_view table) = 0;
  virtual absl::StatusOr<Loaded> CopyState() = 0;

  // Makes these keys of the map readable, or without any, all of them. See Loaded::fetch.
  virtual absl::Status Fetch(const state::KeyMap& /*map*/,
                             std::optional<std::span<const std::string_view>> /*keys*/) {
    return absl::OkStatus();
  }

 protected:
  template <typename Part>
  using Visit = absl::FunctionRef<absl::Status(const Part&)>;

  // Each returns an index at which the state has what `visit` saw.
  virtual absl::StatusOr<uint64_t> VisitCatalog(std::optional<std::string_view> table,
                                                Visit<state::State> visit) = 0;
  virtual absl::StatusOr<uint64_t> VisitViews(Visit<state::State> visit) = 0;
  virtual absl::StatusOr<uint64_t> VisitPartition(std::string_view table, uint32_t number,
                                                  Visit<SharedPartition> visit) = 0;

 private:
  template <typename Part, typename Take, typename Start>
  static auto Taking(const Take& take, const Start& start) {
    using Value = typename std::invoke_result_t<Take, const Part&>::value_type;
    return PublicCall([&]() -> absl::StatusOr<Indexed<Value>> {
      std::optional<Value> value;
      const auto keep = [&](const Part& part) -> absl::Status {
        ASSIGN_OR_RETURN(Value taken, take(part));
        value.emplace(std::move(taken));
        return absl::OkStatus();
      };
      ASSIGN_OR_RETURN(const uint64_t index, start(Visit<Part>(keep)));
      return Indexed<Value>{index, *std::move(value)};
    });
  }
};

}  // namespace epochal::replay
