#include "base/errors.h"
#include "base/text.h"
#include "tools/import/rows.h"
#include "tools/json/read/diagnosis.h"
#include "tools/json/read/values.h"

namespace epochal::import {
namespace {

using json::JsonType;

class RowParser {
 public:
  explicit RowParser(const RowRequest& request) : request_(request), met_(request.columns.size()) {}

  absl::Status Read(std::string_view item, input::Place place) {
    try {
      Split(item);
    } catch (const simdjson::simdjson_error& error) {
      return json::Diagnose(item, json::Malformed(error.error()));
    }
    row_.place = place;
    row_.cells.assign(met_.size(), std::nullopt);
    for (size_t i = 0; i < met_.size(); ++i) {
      ASSIGN_OR_RETURN(const auto at, FindColumn(request_.columns[i], names_));
      if (!at) continue;
      met_[i] = true;
      const auto [type, text] = values_[*at];
      if (type == JsonType::object || type == JsonType::array) {
        return Fail(Error::kInvalid, "{} holds an object or a list", Quote(names_[*at]));
      }
      if (type != JsonType::null) row_.cells[i] = text;
    }
    return request_.visit(row_);
  }

  // Fails for a column that no row has, as it is misspelt. Rows may omit a member that is null.
  absl::Status Finish(const std::string& file) const {
    for (size_t i = 0; i < met_.size() && !row_.cells.empty(); ++i) {
      if (met_[i]) continue;
      return Fail(Error::kInvalid, "no row of {} has {}", file, Quote(request_.columns[i]));
    }
    return absl::OkStatus();
  }

 private:
  // A number stays as it was written, since it may be a key.
  void Split(std::string_view item) {
    names_.clear();
    values_.clear();
    simdjson::ondemand::document document = json::Iterate(parser_, item);
    for (simdjson::ondemand::field field : document.get_object()) {
      names_.push_back(field.unescaped_key());
      json::JsonValue& value = field.value();
      const JsonType type = json::IsNull(value) ? JsonType::null : value.type().value();
      const std::string_view token = json::TokenOf(value);
      const bool malformed = type == JsonType::boolean
                                 ? !json::ReadBool(value).ok()
                                 : type == JsonType::number && json::IntegerText(value).empty() &&
                                       value.get_double().error() != simdjson::SUCCESS;
      if (malformed) throw simdjson::simdjson_error(simdjson::NUMBER_ERROR);
      values_.emplace_back(type,
                           type == JsonType::string ? std::string_view(value.get_string()) : token);
    }
    json::CheckEnded(document);
  }

  const RowRequest& request_;
  std::vector<bool> met_;
  simdjson::ondemand::parser parser_;
  std::vector<std::string_view> names_;
  std::vector<std::pair<JsonType, std::string_view>> values_;
  Row row_;
};

}  // namespace

absl::Status ReadJsonRows(input::TextSource& source, std::string_view start,
                          const RowRequest& request) {
  input::ItemReader items(source, start);
  RowParser parser(request);
  while (true) {
    ASSIGN_OR_RETURN(const bool more, items.NextItem());
    if (!more) return parser.Finish(source.name());
    const absl::Status read = parser.Read(items.item(), items.place());
    if (!read.ok()) return At(items.place().In(source.name()), read);
  }
}

}  // namespace epochal::import
