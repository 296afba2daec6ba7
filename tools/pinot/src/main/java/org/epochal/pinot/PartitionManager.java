package org.epochal.pinot;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.pinot.segment.local.indexsegment.immutable.EmptyIndexSegment;
import org.apache.pinot.segment.local.indexsegment.immutable.ImmutableSegmentImpl;
import org.apache.pinot.segment.local.upsert.BasePartitionUpsertMetadataManager;
import org.apache.pinot.segment.local.upsert.RecordInfo;
import org.apache.pinot.segment.spi.ImmutableSegment;
import org.apache.pinot.segment.spi.IndexSegment;
import org.apache.pinot.segment.spi.MutableSegment;
import org.apache.pinot.segment.spi.V1Constants;
import org.apache.pinot.segment.spi.index.mutable.ThreadSafeMutableRoaringBitmap;
import org.apache.pinot.spi.data.readers.GenericRow;
import org.apache.pinot.spi.data.readers.PrimaryKey;
import org.roaringbitmap.buffer.MutableRoaringBitmap;

/**
 * Takes Pinot's calls for one partition. The base class keeps its guards, snapshots, views and
 * watermark file, and all that concerns keys goes to the store.
 */
final class PartitionManager extends BasePartitionUpsertMetadataManager {
  // The base class's methods for bitmaps read only whether a row is a delete.
  private static final RecordInfo ROW = new RecordInfo(null, 0, null, false);
  private static final RecordInfo TOMBSTONE = new RecordInfo(null, 0, null, true);

  private final TableStore store;
  private final Partition partition;
  private final RowConsumer consumer;
  private final SegmentLoader loader;
  private final Expiry expiry;
  private final Watermark watermark = new Watermark(this);
  private long gaugedKeys; // Only the consumer uses it.

  PartitionManager(TableStore store, int number, Recovery.Found found) {
    super(store.name, number, store.context);
    this.store = store;
    partition = new Partition(store, number, found, new PinotBitmaps());
    consumer = new RowConsumer(partition, this::getAuthoritativeUpdateOrCreationTime);
    loader = new SegmentLoader(partition, new Ties(this::shouldReplaceOnComparisonTie));
    expiry = new Expiry(partition);
    if (isTTLEnabled()) {
      // So a sweep need not wait for Pinot to announce the segments that the store has.
      found.copies.values().forEach(copy -> watermark.raise(copy.highest));
    }
  }

  @Override
  protected long getNumPrimaryKeys() {
    return partition.keyCount.get();
  }

  // Rows.

  @Override
  protected boolean doAddRecord(MutableSegment segment, RecordInfo row) {
    if (isTTLEnabled()) {
      watermark.raise(((Number) row.getComparisonValue()).doubleValue());
    }
    boolean won = consumer.add(segment, row);
    if (!won) {
      handleOutOfOrderEvent("a higher one", row.getComparisonValue());
    }
    if (gaugedKeys != getNumPrimaryKeys()) {
      gaugedKeys = getNumPrimaryKeys();
      updatePrimaryKeyGauge();
    }
    return won;
  }

  @Override
  protected GenericRow doUpdateRecord(GenericRow record, RecordInfo row) {
    consumer.merge(record, row);
    return record;
  }

  // Segments that come.

  @Override
  public void addSegment(ImmutableSegment segment) {
    super.addSegment(segment);
    if (segment instanceof EmptyIndexSegment && startOperation()) {
      try {
        forget(segment.getSegmentName());
      } finally {
        finishOperation();
      }
    }
  }

  @Override
  protected void doAddSegment(ImmutableSegmentImpl segment) {
    // Queries can reach the segment already, and without bitmaps would read all of its rows.
    partition.bitmaps.clear(segment);
    try {
      if (!attach(segment)) {
        super.doAddSegment(segment);
      }
    } catch (RuntimeException e) {
      if (copyOf(segment) != null) {
        forget(segment.getSegmentName());
      }
      partition.bitmaps.clear(segment);
      throw e;
    }
  }

  @Override
  protected void doPreloadSegment(ImmutableSegmentImpl segment) {
    if (attach(segment)) {
      return;
    }
    super.doPreloadSegment(segment);
    if (copyOf(segment) == null) { // The base class loads nothing if the snapshot is empty.
      load(segment, Collections.emptyIterator());
    }
  }

  @Override
  protected void doReplaceSegment(ImmutableSegment segment, IndexSegment old) {
    if (!(segment instanceof ImmutableSegmentImpl) || !attach((ImmutableSegmentImpl) segment)) {
      super.doReplaceSegment(segment, old);
    }
  }

  /** {@code rows} is null if the new copy is empty. */
  @Override
  public void replaceSegment(
      ImmutableSegment segment,
      ThreadSafeMutableRoaringBitmap valid,
      ThreadSafeMutableRoaringBitmap queryable,
      Iterator<RecordInfo> rows,
      IndexSegment old) {
    if (rows == null) {
      forget(segment.getSegmentName());
      return;
    }
    long removed = load((ImmutableSegmentImpl) segment, rows);
    if (removed > 0
        && _context.isTableTypeInconsistentDuringConsumption()
        && !(old instanceof MutableSegment && store.reverts())) {
      logInconsistentResults(segment.getSegmentName(), Math.toIntExact(removed));
    }
  }

  @Override
  protected void addOrReplaceSegment(
      ImmutableSegmentImpl segment,
      ThreadSafeMutableRoaringBitmap valid,
      ThreadSafeMutableRoaringBitmap queryable,
      Iterator<RecordInfo> rows,
      IndexSegment old,
      MutableRoaringBitmap oldValid) {
    doAddOrReplaceSegment(segment, valid, queryable, rows, old, oldValid);
  }

  @Override
  protected void doAddOrReplaceSegment(
      ImmutableSegmentImpl segment,
      ThreadSafeMutableRoaringBitmap valid,
      ThreadSafeMutableRoaringBitmap queryable,
      Iterator<RecordInfo> rows,
      IndexSegment old,
      MutableRoaringBitmap oldValid) {
    load(segment, rows);
  }

  /** If the store had its keys, the rows that they displaced depend on it, however old it is. */
  @Override
  protected boolean skipAddSegmentOutOfTTL(ImmutableSegmentImpl segment) {
    if (loader.knows(segment.getSegmentName())) {
      return false;
    }
    super.skipAddSegmentOutOfTTL(segment);
    if (!segment.hasSnapshotFile(V1Constants.VALID_DOC_IDS_SNAPSHOT_FILE_NAME)) {
      segment.enableUpsert(this, null, null); // Pinot then counts every doc as valid.
    }
    enterKeyless(segment);
    return true;
  }

  @Override
  protected boolean skipPreloadSegmentOutOfTTL(
      ImmutableSegmentImpl segment, MutableRoaringBitmap snapshot) {
    if (loader.knows(segment.getSegmentName())
        || !super.skipPreloadSegmentOutOfTTL(segment, snapshot)) {
      return false;
    }
    enterKeyless(segment);
    return true;
  }

  private boolean attach(ImmutableSegmentImpl segment) {
    if (!loader.attach(segment)) {
      return false;
    }
    if (!_enableSnapshot) {
      deleteSnapshot(segment); // It would go stale, and a later preload would trust it.
    }
    updatePrimaryKeyGauge();
    return true;
  }

  private long load(ImmutableSegmentImpl segment, Iterator<RecordInfo> rows) {
    partition.bitmaps.clear(segment);
    return loader.load(newCopy(segment), _partialUpsertHandler == null ? rows : eachKeyOnce(rows));
  }

  /** Between two parts of a load, a partial row could otherwise be merged with an earlier one. */
  private Iterator<RecordInfo> eachKeyOnce(Iterator<RecordInfo> rows) {
    List<RecordInfo> winners = new ArrayList<>();
    resolveComparisonTies(rows, _hashFunction).forEachRemaining(winners::add);
    winners.sort(Comparator.comparingInt(RecordInfo::getDocId));
    return winners.iterator();
  }

  private void enterKeyless(ImmutableSegmentImpl segment) {
    SegmentCopy copy = newCopy(segment);
    copy.keyless = true;
    loader.load(copy, Collections.emptyIterator());
  }

  private SegmentCopy newCopy(ImmutableSegmentImpl segment) {
    SegmentCopy copy = new SegmentCopy(segment, getAuthoritativeUpdateOrCreationTime(segment));
    if (isTTLEnabled()) {
      copy.highest = getMaxComparisonValue(segment);
    }
    return copy;
  }

  // Segments that go.

  /** The base class would skip {@link #doRemoveSegment}, and throws for a consuming segment. */
  @Override
  protected boolean isOutOfMetadataTTL(IndexSegment segment) {
    return false;
  }

  @Override
  protected void doRemoveSegment(IndexSegment segment) {
    synchronized (partition) {
      SegmentCopy copy = copyOf(segment);
      if (copy != null && !copy.unsealed && isOutOfMetadataTTL(copy.highest)) {
        // As in Pinot, its keys turn late rows away until the next sweep.
        copy.segment = null;
        copy.expired = true;
      } else if (copy != null) {
        partition.remove(copy);
      }
    }
    updatePrimaryKeyGauge();
  }

  private SegmentCopy copyOf(IndexSegment segment) {
    synchronized (partition) {
      SegmentCopy copy = partition.copies.get(segment.getSegmentName());
      return copy != null && copy.segment == segment ? copy : null;
    }
  }

  private void forget(String name) {
    synchronized (partition) {
      partition.missing.remove(name);
      if (partition.copies.containsKey(name)) {
        partition.remove(partition.copies.get(name));
      }
    }
    updatePrimaryKeyGauge();
  }

  // The start of a consuming segment, and the end.

  /** Pinot calls this before each consuming segment, whatever the table's settings. */
  @Override
  public void takeSnapshot() {
    if (startOperation()) {
      try {
        partition.dropUnassigned();
      } finally {
        finishOperation();
      }
    }
    super.takeSnapshot();
  }

  @Override
  protected void doTakeSnapshot() {
    store.awaitDurable();
    super.doTakeSnapshot();
  }

  @Override
  protected void doRemoveExpiredPrimaryKeys() {
    partition.dropUnassigned(); // So that the sweep does not wait for them.
    try {
      expiry.sweep(watermark);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt(); // Pinot is stopping this consumer.
    }
    updatePrimaryKeyGauge();
  }

  @Override
  protected void doClose() {
    consumer.close();
    partition.close();
  }

  // The base class calls these four only from methods that are overridden above.

  @Override
  protected void removeSegment(IndexSegment segment, MutableRoaringBitmap valid) {
    throw new UnsupportedOperationException("the store releases a segment's keys");
  }

  @Override
  protected void revertAndRemoveSegment(
      IndexSegment segment, Iterator<Map.Entry<Integer, PrimaryKey>> keys) {
    throw new UnsupportedOperationException("the store reverts a segment's keys");
  }

  @Override
  protected int getPrevKeyToRecordLocationSize() {
    throw new UnsupportedOperationException("the store keeps the previous locations");
  }

  @Override
  protected void clearPrevKeyToRecordLocation() {
    throw new UnsupportedOperationException("the store keeps the previous locations");
  }

  private final class PinotBitmaps implements Bitmaps {
    @Override
    public void give(
        ImmutableSegmentImpl segment, MutableRoaringBitmap valid, MutableRoaringBitmap queryable) {
      boolean deletes = _deleteRecordColumn != null;
      segment.enableUpsert(
          PartitionManager.this,
          new ThreadSafeMutableRoaringBitmap(valid),
          deletes ? new ThreadSafeMutableRoaringBitmap(queryable) : null);
      // A view copies only the bitmaps that it has seen change.
      if (hasView() && !valid.isEmpty()) {
        add(segment, valid.first(), deletes && !queryable.contains(valid.first()));
      }
    }

    @Override
    public void add(IndexSegment segment, int doc, boolean tombstone) {
      addDocId(
          segment,
          segment.getValidDocIds(),
          segment.getQueryableDocIds(),
          doc,
          tombstone ? TOMBSTONE : ROW);
      trackUpdatedSegmentsSinceLastSnapshot(segment);
    }

    @Override
    public void move(
        IndexSegment from, int fromDoc, IndexSegment to, int toDoc, boolean tombstone) {
      RecordInfo row = tombstone ? TOMBSTONE : ROW;
      if (from == to) {
        replaceDocId(to, to.getValidDocIds(), to.getQueryableDocIds(), fromDoc, toDoc, row);
      } else {
        replaceDocId(to, to.getValidDocIds(), to.getQueryableDocIds(), from, fromDoc, toDoc, row);
      }
    }

    @Override
    public void remove(IndexSegment segment, int doc) {
      removeDocId(segment, doc);
    }

    @Override
    public boolean hasView() {
      return getUpsertViewManager() != null;
    }
  }
}
