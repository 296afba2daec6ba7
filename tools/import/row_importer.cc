#include "tools/import/row_importer.h"

#include <algorithm>
#include <array>

#include "base/errors.h"
#include "base/text.h"
#include "epochal/limits.h"
#include "tools/import/number.h"
#include "tools/import/rows.h"
#include "tools/import/stream_writer.h"
#include "tools/input/spelling.h"

namespace epochal::import {
namespace {

constexpr size_t kSurveyedRows = 10'000;
constexpr size_t kSurveyedBytes = size_t{8} << 20;

struct Upsert {
  input::Place place;
  std::string key;
  std::string value;
  bool deleted = false;
  uint32_t partition = 0;
};

absl::Status InColumn(std::string_view column, const absl::Status& status) {
  return status.ok() ? status : At("column " + Quote(column), status);
}

absl::StatusOr<bool> ReadFlag(std::string_view text) {
  static constexpr std::array kTrue = {"true", "t", "yes", "y", "1", "1.0"};
  static constexpr std::array kFalse = {"", "false", "f", "no", "n", "0", "0.0", "null", "\\n"};
  const std::string word = input::Folded(text);
  if (std::count(kTrue.begin(), kTrue.end(), word) > 0) return true;
  if (std::count(kFalse.begin(), kFalse.end(), word) > 0) return false;
  return Fail(Error::kInvalid, "{} is none of true, false, yes, no, 1, 0 and empty", Quote(text));
}

absl::StatusOr<uint32_t> ReadPartition(std::string_view text) {
  const auto number = ParseNumber(input::Trimmed(text), '.');
  const int64_t* whole = number ? std::get_if<int64_t>(&*number) : nullptr;
  if (whole != nullptr && *whole >= 0 && *whole <= int64_t{kMaxCount}) return *whole;
  return Fail(Error::kInvalid, "{} is not a partition's number, from 0 to 2^31 - 1", Quote(text));
}

absl::Status CheckText(const std::optional<std::string>& cell) {
  if (!cell) return Fail(Error::kInvalid, "it is null, or the row lacks it");
  if (IsUtf8(*cell)) return absl::OkStatus();
  return Fail(Error::kInvalid,
              "{} is not UTF-8; name the file's encoding, as in --encoding windows-1252",
              Quote(*cell));
}

class Importer {
 public:
  Importer(const RowImport& request, Output& out)
      : request_(request), columns_(request.key_columns), values_(request.values), out_(out) {
    columns_.push_back(request.value_column);
    if (request.delete_column) columns_.push_back(*request.delete_column);
    if (request.partition_column) columns_.push_back(*request.partition_column);
  }

  absl::StatusOr<RowsImported> Run() {
    ASSIGN_OR_RETURN(auto source, input::TextSource::Open(request_.file, request_.encoding));
    file_ = source->name();
    holding_ = !source->can_reopen();
    const RowRequest rows{columns_, request_.quotes, std::bind_front(&Importer::Add, this)};
    const absl::Status read = ReadRows(*source, rows);
    RETURN_IF_ERROR(start_.ok() ? read : start_);
    if (!writer_) RETURN_IF_ERROR(Start());
    if (!holding_) RETURN_IF_ERROR(ReadAgain(&Importer::Add));
    RETURN_IF_ERROR(writer_->Finish());
    return RowsImported{rows_, empty_keys_, writer_->partitions(), values_.type(),
                        values_.ticks_per_second()};
  }

 private:
  absl::Status ReadAgain(absl::Status (Importer::*visit)(const Row&)) {
    ASSIGN_OR_RETURN(const auto source, input::TextSource::Open(request_.file, request_.encoding));
    return ReadRows(*source, {columns_, request_.quotes, std::bind_front(visit, this)});
  }

  absl::Status CheckValue(const std::string& value) const {
    return InColumn(request_.value_column, values_.Read(value).status());
  }

  absl::Status Check(const Row& row) {
    return CheckValue(row.cells[request_.key_columns.size()].value_or(""));
  }

  absl::Status Add(const Row& row) {
    ASSIGN_OR_RETURN(Upsert upsert, Parse(row));
    if (writer_) return Write(upsert);
    RETURN_IF_ERROR(InColumn(request_.value_column,
                             values_.Survey(upsert.value, row.place.line, row.points_may_group)));
    if (!holding_) return absl::OkStatus();
    held_bytes_ += upsert.key.size() + upsert.value.size();
    held_.push_back(std::move(upsert));
    if (held_.size() == kSurveyedRows || held_bytes_ > kSurveyedBytes) start_ = Start();
    return start_;
  }

  absl::StatusOr<Upsert> Parse(const Row& row) const {
    const size_t keys = request_.key_columns.size();
    std::vector<std::string_view> texts;
    for (size_t i = 0; i <= keys; ++i) {
      RETURN_IF_ERROR(InColumn(columns_[i], CheckText(row.cells[i])));
      texts.emplace_back(*row.cells[i]);
    }
    Upsert upsert{row.place, CompositeKey(std::span(texts).first(keys)), *row.cells[keys]};
    if (std::max(upsert.key.size(), upsert.value.size()) > kMaxTextBytes) {
      return Fail(Error::kLimit, "the key or the value is longer than the limit of 64 KiB");
    }
    if (request_.delete_column) {
      const absl::StatusOr<bool> deleted = ReadFlag(row.cells[keys + 1].value_or(""));
      RETURN_IF_ERROR(InColumn(*request_.delete_column, deleted.status()));
      upsert.deleted = *deleted;
    }
    if (request_.partition_column) {
      const absl::StatusOr<uint32_t> partition = ReadPartition(row.cells.back().value_or(""));
      RETURN_IF_ERROR(InColumn(*request_.partition_column, partition.status()));
      upsert.partition = *partition;
    }
    return upsert;
  }

  absl::Status Start() {
    RETURN_IF_ERROR(values_.Settle(file_));
    // Only now is it known what each value must fit.
    if (!holding_ && values_.type() != ComparisonType::kString)
      RETURN_IF_ERROR(ReadAgain(&Importer::Check));
    for (const Upsert& upsert : held_) {
      const absl::Status fits = CheckValue(upsert.value);
      if (!fits.ok()) return At(upsert.place.In(file_), fits);
    }
    writer_.emplace(request_.table, values_.type(), request_.segment_rows, out_);
    for (const Upsert& upsert : std::exchange(held_, {})) {
      const absl::Status written = Write(upsert);
      if (!written.ok()) return At(upsert.place.In(file_), written);
    }
    return absl::OkStatus();
  }

  absl::Status Write(const Upsert& upsert) {
    const absl::StatusOr<ValueView> value = values_.Read(upsert.value);
    RETURN_IF_ERROR(InColumn(request_.value_column, value.status()));
    ++rows_;
    if (upsert.key.empty()) ++empty_keys_;
    return writer_->Add(upsert.partition, {upsert.key, *value, upsert.deleted});
  }

  const RowImport& request_;
  std::vector<std::string> columns_;  // The keys, the value, and then the optional ones.
  ValueColumn values_;
  Output& out_;
  std::string file_;
  bool holding_ = false;
  std::vector<Upsert> held_;
  size_t held_bytes_ = 0;
  // The result of Start, whose error concerns an earlier row than the current one.
  absl::Status start_;
  std::optional<StreamWriter> writer_;
  uint64_t rows_ = 0;
  uint64_t empty_keys_ = 0;
};

}  // namespace

absl::StatusOr<RowsImported> ImportRows(const RowImport& request, Output& out) {
  return Importer(request, out).Run();
}

}  // namespace epochal::import
