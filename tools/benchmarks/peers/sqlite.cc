#include <stdexcept>

#include <sqlite3.h>

#include "tools/benchmarks/single_writer.h"

namespace epochal::bench {
namespace {

class Sqlite : public SingleWriter {
 public:
  explicit Sqlite(const std::string& directory) {
    sqlite3* db = nullptr;
    const int opened =
        sqlite3_open_v2((directory + "/keys.db").c_str(), &db,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
    db_.reset(db);
    Check(opened);
    Run("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
        "PRAGMA cache_size = -1000000; PRAGMA wal_autocheckpoint = 16000;"
        "CREATE TABLE IF NOT EXISTS keys (key BLOB PRIMARY KEY, value INT, segment INT, doc INT) "
        "WITHOUT ROWID");
    begin_ = Prepare("BEGIN");
    upsert_ = Prepare("REPLACE INTO keys VALUES (?, ?, ?, ?)");
    commit_ = Prepare("COMMIT");
  }

  void Checkpoint() override { Run("PRAGMA wal_checkpoint(RESTART)"); }

  uint64_t ValueOf(std::string_view key) override {
    const Statement select = Prepare("SELECT value FROM keys WHERE key = ?");
    Bind(select, key);
    Check(sqlite3_step(select.get()), SQLITE_ROW);
    return sqlite3_column_int64(select.get(), 0);
  }

  Contents Scan() override {
    Contents contents;
    const Statement select = Prepare("SELECT key, value FROM keys");
    while (sqlite3_step(select.get()) == SQLITE_ROW) {
      contents.Add({static_cast<const char*>(sqlite3_column_blob(select.get(), 0)), kKeyBytes},
                   sqlite3_column_int64(select.get(), 1));
    }
    return contents;
  }

 private:
  struct Closer {
    void operator()(sqlite3* db) const { sqlite3_close(db); }
    void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
  };
  using Statement = std::unique_ptr<sqlite3_stmt, Closer>;

  void Transact(std::span<const Upsert> upserts) override {
    Step(begin_);
    for (const Upsert& upsert : upserts) {
      const Row row = Row::Of(upsert.record);
      Bind(upsert_, upsert.key);
      sqlite3_bind_int64(upsert_.get(), 2, static_cast<int64_t>(row.value));
      sqlite3_bind_int64(upsert_.get(), 3, row.segment);
      sqlite3_bind_int64(upsert_.get(), 4, row.doc);
      Step(upsert_);
    }
    Step(commit_);
  }

  void Check(int result, int expected = SQLITE_OK) const {
    if (result != expected)
      throw std::runtime_error(std::string("SQLite: ") + sqlite3_errmsg(db_.get()));
  }
  void Run(const char* sql) const {
    Check(sqlite3_exec(db_.get(), sql, nullptr, nullptr, nullptr));
  }
  Statement Prepare(const char* sql) const {
    sqlite3_stmt* statement = nullptr;
    Check(sqlite3_prepare_v2(db_.get(), sql, -1, &statement, nullptr));
    return Statement(statement);
  }
  void Bind(const Statement& statement, std::string_view key) const {
    Check(sqlite3_bind_blob64(statement.get(), 1, key.data(), key.size(), SQLITE_STATIC));
  }
  void Step(const Statement& statement) const {
    Check(sqlite3_step(statement.get()), SQLITE_DONE);
    sqlite3_reset(statement.get());
  }

  std::unique_ptr<sqlite3, Closer> db_;
  Statement begin_;
  Statement upsert_;
  Statement commit_;
};

}  // namespace

std::unique_ptr<Peer> OpenSqlite(const std::string& directory) {
  return std::make_unique<Sqlite>(directory);
}

}  // namespace epochal::bench
