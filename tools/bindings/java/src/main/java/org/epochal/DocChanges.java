package org.epochal;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/** How an operation changed the valid docs of one copy of a segment. */
public final class DocChanges {
  private final String segment;
  private final boolean outgoing;
  private RoaringBitmap added = new RoaringBitmap();
  private RoaringBitmap tombstones = new RoaringBitmap();
  private RoaringBitmap removed = new RoaringBitmap();

  private DocChanges(String segment, boolean outgoing) {
    this.segment = segment;
    this.outgoing = outgoing;
  }

  /** Adds one set of docs to {@code list}. The sets of one copy follow each other. */
  static void add(Entry entry, String segment, List<DocChanges> list) {
    boolean outgoing = entry.has(Entry.OUTGOING);
    DocChanges copy = list.isEmpty() ? null : list.get(list.size() - 1);
    if (copy == null || !copy.segment.equals(segment) || copy.outgoing != outgoing) {
      copy = new DocChanges(segment, outgoing);
      list.add(copy);
    }
    RoaringBitmap docs = bitmapOf(entry.text());
    if (entry.has(Entry.ADDED)) {
      copy.added = docs;
    } else if (entry.has(Entry.TOMBSTONES)) {
      copy.tombstones = docs;
    } else {
      copy.removed = docs;
    }
  }

  static RoaringBitmap bitmapOf(byte[] portable) {
    RoaringBitmap docs = new RoaringBitmap();
    try {
      docs.deserialize(ByteBuffer.wrap(portable));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return docs;
  }

  /** Returns the segment's name. */
  public String segment() {
    return segment;
  }

  /** Returns whether this is the copy that a load replaces. */
  public boolean outgoing() {
    return outgoing;
  }

  /** Returns the docs that became valid. */
  public RoaringBitmap added() {
    return added;
  }

  /** Returns those of the added docs that are not queryable. */
  public RoaringBitmap tombstones() {
    return tombstones;
  }

  /** Returns the docs that ceased to be valid. */
  public RoaringBitmap removed() {
    return removed;
  }
}
