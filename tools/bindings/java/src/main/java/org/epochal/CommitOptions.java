package org.epochal;

/** A condition for a commit, and what its result should carry. None of it is journaled. */
public final class CommitOptions extends Struct {
  /** Makes options that ask for nothing. */
  public CommitOptions() {}

  /** Commits only if the store is at this index. Otherwise the error is {@link ErrorCode#STALE}. */
  public CommitOptions ifIndex(long index) {
    put("ifIndex", index);
    return this;
  }

  /** Asks for {@link Committed#outcomes}. */
  public CommitOptions outcomes() {
    put("outcomes", true);
    return this;
  }

  /** Asks for {@link Committed#changes}. */
  public CommitOptions changes() {
    put("changes", true);
    return this;
  }
}
