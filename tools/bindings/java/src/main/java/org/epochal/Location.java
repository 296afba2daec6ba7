package org.epochal;

/** The row that holds a key. */
public interface Location {
  /** Returns the name of the row's segment. */
  String segment();

  /** Returns the row's number in its segment. */
  int doc();

  /** Returns the comparison value: a Long, a Double or a String, by the table's type. */
  Object value();

  /** Returns whether the row is a tombstone. */
  boolean deleted();

  /** Returns whether the row is in a copy of the segment that a load is replacing. */
  boolean outgoing();
}
