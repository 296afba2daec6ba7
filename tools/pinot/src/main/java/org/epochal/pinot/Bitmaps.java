package org.epochal.pinot;

import org.apache.pinot.segment.local.indexsegment.immutable.ImmutableSegmentImpl;
import org.apache.pinot.segment.spi.IndexSegment;
import org.roaringbitmap.buffer.MutableRoaringBitmap;

/** Changes the bitmaps on Pinot's segments in the way that keeps its views and snapshots right. */
interface Bitmaps {
  /** Gives a sealed segment its bitmaps. {@code queryable} counts only with a delete column. */
  void give(
      ImmutableSegmentImpl segment, MutableRoaringBitmap valid, MutableRoaringBitmap queryable);

  default void clear(ImmutableSegmentImpl segment) {
    give(segment, new MutableRoaringBitmap(), new MutableRoaringBitmap());
  }

  void add(IndexSegment segment, int doc, boolean tombstone);

  /** Makes one doc valid and another invalid. A query with a view sees both changes or neither. */
  void move(IndexSegment from, int fromDoc, IndexSegment to, int toDoc, boolean tombstone);

  void remove(IndexSegment segment, int doc);

  /**
   * Whether the table has a consistency mode. Queries then read both copies of a segment during its
   * replacement. Without one they read only the outgoing copy, whose bitmaps must stay whole.
   */
  boolean hasView();
}
