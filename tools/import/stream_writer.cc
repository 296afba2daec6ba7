#include "tools/import/stream_writer.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "base/errors.h"
#include "journal/io/file.h"
#include "state/names.h"

namespace epochal::import {
namespace {

constexpr size_t kBatchBytes = size_t{256} << 10;
constexpr size_t kHeldBytes = size_t{8} << 20;  // The limit on all partitions' batches together.
constexpr size_t kPartBytes = size_t{2} << 20;  // The size of each part of a segment's commit.

absl::Status SpoolError(std::string_view action) {
  return journal::IoError(action, "a temporary file", errno == 0 ? ENOSPC : errno);
}

}  // namespace

StreamWriter::StreamWriter(std::string table, ComparisonType type, uint64_t segment_rows,
                           Output& out)
    : table_(std::move(table)), segment_rows_(segment_rows), out_(out) {
  out_.Print(R"({{"op":"createTable","table":{},"comparisonType":"{}"}})"
             "\n",
             json::Format(table_), NameOf(type));
}

absl::Status StreamWriter::Add(uint32_t partition, const Record& record) {
  const auto [at, is_new] = partitions_.try_emplace(partition);
  Partition& to = at->second;
  if (is_new) Start(partition, to);
  if (to.rows == (to.sequence + 1) * segment_rows_) RETURN_IF_ERROR(Commit(partition, to));

  record_.text().assign(1, ',');
  json::Writer writer(record_);
  writer.Object([&] {
    writer.KeyMember(record.key);
    writer.Name("value").Comparison(record.value);
    if (record.deleted) writer.Name("delete").Bool(true);
  });
  to.batch += record_.text();
  held_bytes_ += record_.text().size();
  ++to.rows;
  if (to.batch.size() >= kBatchBytes) return Send(partition, to);
  return held_bytes_ >= kHeldBytes ? SendAll() : absl::OkStatus();
}

absl::Status StreamWriter::Finish() {
  RETURN_IF_ERROR(SendAll());
  for (const auto& entry : partitions_) AddReport(entry.first);
  return absl::OkStatus();
}

std::string StreamWriter::Head(std::string_view op, uint32_t number,
                               const Partition& partition) const {
  return fmt::format(R"({{"op":"{}","table":{},"partition":{},"segment":"p{}s{}")", op,
                     json::Format(table_), number, number, partition.sequence);
}

void StreamWriter::Start(uint32_t number, const Partition& partition) {
  out_.Print(R"({},"sequence":{},"startOffset":{}}})"
             "\n",
             Head("startConsuming", number, partition), partition.sequence, partition.rows);
}

void StreamWriter::AddReport(uint32_t number) {
  out_.Print(R"({{"op":"takeSnapshot","table":{},"partition":{}}})"
             "\n",
             json::Format(table_), number);
}

absl::Status StreamWriter::Send(uint32_t number, Partition& partition) {
  if (partition.batch.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(Spool(partition));
  out_.Print(R"({},"fromOffset":{},"endOffset":{},"records":[{}]}})"
             "\n",
             Head("addRecords", number, partition), partition.sent, partition.rows,
             std::string_view(partition.batch).substr(1));
  partition.sent = partition.rows;
  held_bytes_ -= partition.batch.size();
  partition.batch.clear();
  partition.batch.shrink_to_fit();
  return out_.Flush();
}

absl::Status StreamWriter::SendAll() {
  for (auto& [number, partition] : partitions_) RETURN_IF_ERROR(Send(number, partition));
  return absl::OkStatus();
}

absl::Status StreamWriter::Commit(uint32_t number, Partition& partition) {
  RETURN_IF_ERROR(Send(number, partition));
  std::string_view op = "replaceSegment";
  std::string part;
  for (const Extent& extent : partition.spooled) {
    RETURN_IF_ERROR(Unspool(extent, part));
    const bool more = &extent != &partition.spooled.back();
    if (more && part.size() < kPartBytes) continue;
    out_.Print(R"({}{},"records":[{}]}})"
               "\n",
               Head(op, number, partition), more ? R"(,"more":true)" : "",
               std::string_view(part).substr(1));
    op = "continueSegment";
    part.clear();
  }
  partition.spooled.clear();
  ++partition.sequence;
  Start(number, partition);
  AddReport(number);
  return absl::OkStatus();
}

absl::Status StreamWriter::Spool(Partition& partition) {
  errno = 0;
  if (spool_ == nullptr) spool_.reset(std::tmpfile());
  if (spool_ == nullptr) return SpoolError("create");
  const std::string& batch = partition.batch;
  if (write(fileno(spool_.get()), batch.data(), batch.size()) != std::ssize(batch)) {
    return SpoolError("write");
  }
  partition.spooled.push_back({spool_bytes_, batch.size()});
  spool_bytes_ += batch.size();
  return absl::OkStatus();
}

absl::Status StreamWriter::Unspool(Extent extent, std::string& text) {
  const int fd = fileno(spool_.get());
  text.resize(text.size() + extent.size);
  if (pread(fd, &text[text.size() - extent.size], extent.size, extent.offset) !=
      static_cast<ssize_t>(extent.size)) {
    return SpoolError("read");
  }
  // Frees the disk space, where the file system supports that.
  fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, extent.offset, extent.size);
  return absl::OkStatus();
}

}  // namespace epochal::import
