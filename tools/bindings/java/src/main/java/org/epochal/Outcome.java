package org.epochal;

/** What became of one record. */
public final class Outcome {
  private boolean won;
  private int doc;
  private Location displaced;

  Outcome() {}

  /** Reads the outcome at {@code entry}, and moves past it. */
  Outcome(Entry entry, SegmentNames names) {
    boolean displaces = readHead(entry);
    entry.next();
    if (displaces) {
      displaced = new CopiedLocation(entry, names);
      entry.next();
    }
  }

  /** For a {@link RowWriter}, which uses one object for all its rows. */
  void reread(Entry entry, Location following) {
    displaced = readHead(entry) ? following : null;
  }

  private boolean readHead(Entry entry) {
    won = entry.has(Entry.WON);
    doc = entry.has(Entry.HAS_DOC) ? entry.doc() : -1;
    return entry.has(Entry.DISPLACED);
  }

  /** Returns whether the record now holds its key. */
  public boolean won() {
    return won;
  }

  /** Returns the record's doc, or -1 if the table dropped it as out of order. */
  public int doc() {
    return doc;
  }

  /** Returns the row that lost the key to this record, or null. */
  public Location displaced() {
    return displaced;
  }

  @Override
  public String toString() {
    return (doc < 0 ? "dropped" : "doc " + doc + (won ? " won" : " lost"))
        + (displaced == null ? "" : " against " + displaced);
  }
}
