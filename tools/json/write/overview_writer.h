// What `epochal info --json` prints.
#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "replay/admin/overview.h"
#include "tools/json/write/writer.h"

namespace epochal::json {

// These write members, without the braces.
void WriteOverview(const replay::Overview& overview, Writer& out);
void WriteLiveFigures(const replay::LiveFigures& live, Writer& out);  // "health" and "metrics".
void WriteHealth(const absl::Status& health, Writer& out);

// The members of "metrics", other than "level".
inline constexpr std::array<std::pair<std::string_view, uint64_t Metrics::*>, 14> kMetricNumbers = {
    {
        {"appliedIndex", &Metrics::applied_index},
        {"durableIndex", &Metrics::durable_index},
        {"imageIndex", &Metrics::image_index},
        {"queuedBytes", &Metrics::queued_bytes},
        {"failedCheckpoints", &Metrics::failed_checkpoints},
        {"keyBytes", &Metrics::key_bytes},
        {"mappedBytes", &Metrics::mapped_bytes},
        {"docBytes", &Metrics::doc_bytes},
        {"budgetBytes", &Metrics::budget_bytes},
        {"budgetUsedBytes", &Metrics::budget_used_bytes},
        {"journalBytes", &Metrics::journal_bytes},
        {"imageBytes", &Metrics::image_bytes},
        {"runBytes", &Metrics::run_bytes},
        {"mergeDueBytes", &Metrics::merge_due_bytes},
    }};
inline constexpr std::array<std::pair<std::string_view, Latency Metrics::*>, 3> kMetricLatencies = {
    {
        {"commits", &Metrics::commits},
        {"syncs", &Metrics::syncs},
        {"checkpoints", &Metrics::checkpoints},
    }};

}  // namespace epochal::json
