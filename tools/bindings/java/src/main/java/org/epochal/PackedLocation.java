package org.epochal;

/** A location that reads a packed entry. It changes if that entry's bytes do. */
final class PackedLocation implements Location {
  private final Entry entry;
  private final SegmentNames names;

  PackedLocation(Entry entry, SegmentNames names) {
    this.entry = entry;
    this.names = names;
  }

  @Override
  public String segment() {
    return names.of(entry);
  }

  @Override
  public int doc() {
    return entry.doc();
  }

  @Override
  public Object value() {
    return entry.value();
  }

  @Override
  public boolean deleted() {
    return entry.has(Entry.DELETED);
  }

  @Override
  public boolean outgoing() {
    return entry.has(Entry.OUTGOING);
  }

  @Override
  public String toString() {
    return new CopiedLocation(entry, names).toString();
  }
}
