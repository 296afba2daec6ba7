// LMDB with a row for each key.
#include "journal/format.h"
#include "replay/lmdb_handles.h"
#include "tools/benchmarks/single_writer.h"
#include "tools/must.h"

namespace epochal::bench {
namespace {

namespace lmdb = replay::lmdb;

MDB_val SlotOf(std::string_view bytes) { return {bytes.size(), const_cast<char*>(bytes.data())}; }

journal::File OpenOrCreate(const std::string& path) {
  using Mode = journal::File::Mode;
  return Must(
      journal::File::Open({}, path, journal::Stat({}, path).ok() ? Mode::kWrite : Mode::kCreate));
}

class Lmdb : public SingleWriter {
 public:
  explicit Lmdb(const std::string& directory)
      : path_(directory + "/keys.mdb"),
        env_(Must(lmdb::OpenEnv(OpenOrCreate(path_), MDB_NOMEMINIT, size_t{16} << 30))) {}

  void Checkpoint() override {}

  uint64_t ValueOf(std::string_view key) override {
    const lmdb::Txn txn = Begin(MDB_RDONLY);
    MDB_val key_slot = SlotOf(key);
    MDB_val row{};
    Check(mdb_get(txn.get(), dbi_, &key_slot, &row));
    return journal::Load<Row>(lmdb::ViewOf(row).data()).value;
  }

  Contents Scan() override {
    const lmdb::Txn txn = Begin(MDB_RDONLY);
    MDB_cursor* raw = nullptr;
    Check(mdb_cursor_open(txn.get(), dbi_, &raw));
    const lmdb::Cursor cursor(raw);
    Contents contents;
    for (MDB_val key{}, row{}; mdb_cursor_get(raw, &key, &row, MDB_NEXT) == MDB_SUCCESS;) {
      contents.Add(lmdb::ViewOf(key), journal::Load<Row>(lmdb::ViewOf(row).data()).value);
    }
    return contents;
  }

 private:
  void Transact(std::span<const Upsert> upserts) override {
    lmdb::Txn txn = Begin(0);
    for (const Upsert& upsert : upserts) {
      const Row row = Row::Of(upsert.record);
      MDB_val key_slot = SlotOf(upsert.key);
      MDB_val row_slot = SlotOf(journal::BytesOf(row));
      Check(mdb_put(txn.get(), dbi_, &key_slot, &row_slot, 0));
    }
    Check(mdb_txn_commit(txn.release()));
  }

  lmdb::Txn Begin(unsigned flags) { return Must(lmdb::Begin(env_, flags, dbi_, path_)); }
  void Check(int result) const { Must(lmdb::Check(result, "use", path_)); }

  const std::string path_;
  const lmdb::Env env_;
  MDB_dbi dbi_ = 0;
};

}  // namespace

std::unique_ptr<Peer> OpenLmdb(const std::string& directory) {
  return std::make_unique<Lmdb>(directory);
}

}  // namespace epochal::bench
