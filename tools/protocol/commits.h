// Requests with the member "op", and {"do":"checkpoint"}.
#pragma once

#include "replay/engine/engine.h"
#include "tools/json/read/operation_reader.h"
#include "tools/json/write/result_writer.h"
#include "tools/protocol/answer.h"
#include "tools/protocol/request.h"

namespace epochal::protocol {

// CommitPipeline::Prepare, with as much detail as the envelope asks for.
replay::Pending PrepareCommit(replay::Engine& engine, absl::StatusOr<schema::Encoded> operation,
                              const json::Envelope& envelope);

Answer AnswerCommit(const absl::StatusOr<Result>& result, json::Extras extras);

Answer AnswerCheckpoint(replay::Engine& engine, const Request& request);
Answer AnswerCheckpoint(replay::Engine& engine, bool trim);

}  // namespace epochal::protocol
