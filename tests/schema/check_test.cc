// Bytes that no encoder of this build makes.
#include "schema/check.h"

#include <gtest/gtest.h>

#include "schema/encode.h"
#include "tests/support/basics.h"

namespace epochal::test {
namespace {

Error FaultOfDraft(schema::Draft& draft) {
  return ErrorOf(schema::Check(Must(draft.Finish())).status());
}

TEST(Check, ColumnsOfRecordsMustFitEachOther) {
  using Columns = wire::Records::Builder;
  const std::vector<std::pair<Error, void (*)(Columns)>> cases = {
      {Error::kNone, [](Columns /*columns*/) {}},
      {Error::kInvalid, [](Columns c) { c.setValues({1}); }},
      {Error::kInvalid,
       [](Columns c) {
         c.setKeyEnds({2, 1});
       }},
      {Error::kInvalid,
       [](Columns c) {
         c.setKeyEnds({1, 3});
       }},
      {Error::kInvalid, [](Columns c) { c.initDeletes(2); }},
      {Error::kInvalid,
       [](Columns c) {
         c.setDocs({1, 2});
       }},  // Only a load may name docs.
      {Error::kInvalid, [](Columns c) { c.setType(wire::ComparisonType::STRING); }},
      {Error::kTooNew, [](Columns c) { c.setType(wire::ComparisonType{3}); }}};
  for (const auto& [expected, spoil] : cases) {
    schema::Draft draft;
    auto op = draft.root().initAddRecords();
    op.setTable("t");
    op.setSegment("s");
    schema::RecordEncoder::Encode({{"a", 1}, {"b", 2}}, op.initRecords());
    spoil(op.getRecords());
    EXPECT_EQ(FaultOfDraft(draft), expected);
  }
}

TEST(Check, NamesMustBeSortedAndDistinct) {
  for (const auto& [second, expected] :
       {std::pair("c", Error::kNone), {"b", Error::kInvalid}, {"a", Error::kInvalid}}) {
    schema::Draft draft;
    auto op = draft.root().initCreateMv();
    op.setMv("v");
    op.setBaseTables({"b", second});
    EXPECT_EQ(FaultOfDraft(draft), expected) << second;
  }
}

TEST(Check, ANumberOfAnUnknownTypeIsTooNew) {
  schema::Draft draft;
  auto op = draft.root().initSweepKeys();
  op.setTable("t");
  op.initWatermark().setType(wire::ComparisonType{3});
  EXPECT_EQ(FaultOfDraft(draft), Error::kTooNew);
}

TEST(Check, ABatchThatGrewPastTheLimitIsRefusedWhole) {
  AddRecords op{.table = "t", .segment = "s"};
  const std::string key(kMaxTextBytes, 'k');
  for (size_t i = 0; i <= kMaxOperationBytes / kMaxTextBytes; ++i) op.records.Add({key, 1});
  EXPECT_EQ(ErrorOf(schema::Encode(op).status()), Error::kLimit);
}

}  // namespace
}  // namespace epochal::test
