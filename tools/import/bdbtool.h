// What Doris's BDBTool prints of the edit log.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include <absl/status/statusor.h>

#include "tools/input/item_reader.h"
#include "tools/input/text_source.h"

namespace epochal::import {

inline constexpr uint64_t kAlterMvOpcode = 459;

struct BdbRecord {
  uint64_t id = 0;
  uint64_t line = 0;
  std::optional<uint64_t> opcode{};  // Nothing if the id was not found.
  std::optional<uint64_t> size{};
  std::optional<std::string> escaped{};
};

// Reads records, starting at the current item of `lines`. Their ids must ascend.
absl::Status ReadBdbRecords(input::ItemReader& lines, const std::string& file,
                            const std::function<absl::Status(const BdbRecord&)>& visit);

// The JSON in a record of kAlterMvOpcode.
absl::StatusOr<std::string> PayloadOf(const BdbRecord& record);

}  // namespace epochal::import
