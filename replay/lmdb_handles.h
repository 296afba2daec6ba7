// LMDB's handles and errors, in the project's terms.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>
#include <lmdb.h>

#include "base/errors.h"
#include "journal/io/file.h"

namespace epochal::replay::lmdb {

struct Closer {
  void operator()(MDB_env* env) const { mdb_env_close(env); }
  void operator()(MDB_txn* txn) const { mdb_txn_abort(txn); }
  void operator()(MDB_cursor* cursor) const { mdb_cursor_close(cursor); }
};
using Env = std::unique_ptr<MDB_env, Closer>;
using Txn = std::unique_ptr<MDB_txn, Closer>;
using Cursor = std::unique_ptr<MDB_cursor, Closer>;

// Converts an LMDB result: an errno if positive, and LMDB's own error if negative. LMDB sees only
// files whose checksums have passed, so a file that it does not recognise is not damaged.
inline absl::Status Check(int result, std::string_view action, std::string_view path) {
  if (result == MDB_SUCCESS) return absl::OkStatus();
  if (result > 0) return journal::IoError(action, path, result);
  if (result == MDB_CORRUPTED || result == MDB_PAGE_NOTFOUND) {
    return journal::Damaged(path, 0, mdb_strerror(result));
  }
  if (result == MDB_VERSION_MISMATCH || result == MDB_INVALID) {
    return Fail(Error::kIo,
                "{} is whole, but {} refuses it ({}); use a build of Epochal with LMDB 0.9", path,
                mdb_version(nullptr, nullptr, nullptr), mdb_strerror(result));
  }
  return Fail(Error::kIo, "cannot {} {}: {}", action, path, mdb_strerror(result));
}

// Opens a single-file database that is never shared with a writer. LMDB reopens the file by path,
// so it is given DirectPath(), which reaches this file even if its name now belongs to another.
inline absl::StatusOr<Env> OpenEnv(const journal::File& file, unsigned flags, size_t map_bytes) {
  MDB_env* raw = nullptr;
  int result = mdb_env_create(&raw);
  Env env(raw);
  if (result == MDB_SUCCESS) result = mdb_env_set_mapsize(raw, map_bytes);
  if (result == MDB_SUCCESS) {
    result = mdb_env_open(raw, file.DirectPath().c_str(), flags | MDB_NOSUBDIR | MDB_NOLOCK, 0600);
  }
  if (result == ENOENT) return Fail(Error::kIo, "cannot open {}; is /proc mounted?", file.path());
  if (result != MDB_SUCCESS) return Check(result, "open", file.path());
  return env;
}

inline absl::StatusOr<Txn> Begin(const Env& env, unsigned flags, MDB_dbi& dbi,
                                 std::string_view path) {
  MDB_txn* raw = nullptr;
  int result = mdb_txn_begin(env.get(), nullptr, flags, &raw);
  Txn txn(raw);
  if (result == MDB_SUCCESS) result = mdb_dbi_open(raw, nullptr, 0, &dbi);
  if (result != MDB_SUCCESS) return Check(result, "use", path);
  return txn;
}

inline std::string_view ViewOf(MDB_val value) {
  return {static_cast<const char*>(value.mv_data), value.mv_size};
}

}  // namespace epochal::replay::lmdb
