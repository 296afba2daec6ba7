package org.epochal;

import java.util.List;

/** A location that never changes, and equals another with the same members. */
final class CopiedLocation implements Location {
  private final String segment;
  private final int doc;
  private final Object value;
  private final boolean deleted;
  private final boolean outgoing;

  CopiedLocation(Entry entry, SegmentNames names) {
    segment = names.of(entry);
    doc = entry.doc();
    value = entry.value();
    deleted = entry.has(Entry.DELETED);
    outgoing = entry.has(Entry.OUTGOING);
  }

  @Override
  public String segment() {
    return segment;
  }

  @Override
  public int doc() {
    return doc;
  }

  @Override
  public Object value() {
    return value;
  }

  @Override
  public boolean deleted() {
    return deleted;
  }

  @Override
  public boolean outgoing() {
    return outgoing;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof CopiedLocation && members().equals(((CopiedLocation) other).members());
  }

  @Override
  public int hashCode() {
    return members().hashCode();
  }

  @Override
  public String toString() {
    return "doc "
        + doc
        + " of "
        + (outgoing ? "outgoing " : "")
        + segment
        + (deleted ? ", deleted at " : ", at ")
        + value;
  }

  private List<Object> members() {
    return List.of(segment, doc, value, deleted, outgoing);
  }
}
