package org.epochal.pinot;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.apache.pinot.segment.local.segment.readers.LazyRow;
import org.apache.pinot.segment.local.upsert.RecordInfo;
import org.apache.pinot.segment.spi.IndexSegment;
import org.apache.pinot.segment.spi.MutableSegment;
import org.apache.pinot.spi.data.readers.GenericRow;
import org.epochal.Atomic;
import org.epochal.Location;
import org.epochal.Outcome;
import org.epochal.RowWriter;
import org.epochal.StartConsuming;
import org.epochal.TakeSnapshot;

/** Offers a partition's consumed rows to the store. One thread at a time calls it. */
final class RowConsumer {
  /**
   * Stops Pinot's consumer. It is an Error because Pinot logs any Exception from a row, and then
   * goes on to the next one.
   */
  static final class ConsumptionStopped extends Error {
    private static final long serialVersionUID = 1;

    ConsumptionStopped(StoreGuard.Unavailable cause) {
      super(cause.getMessage(), cause);
    }
  }

  private final Partition partition;
  private final TableStore store;
  private final ToLongFunction<IndexSegment> creationTime;
  private final LazyRow previousRow = new LazyRow();
  private final Map<String, Object> merged = new HashMap<>();

  // Null before the first row.
  private SegmentCopy open;
  private RowWriter rows;

  RowConsumer(Partition partition, ToLongFunction<IndexSegment> creationTime) {
    this.partition = partition;
    this.store = partition.store;
    this.creationTime = creationTime;
  }

  /** Returns false if the row is out of order. */
  boolean add(MutableSegment segment, RecordInfo row) {
    byte[] key = keyOf(row);
    try {
      if (open == null || open.segment != segment) {
        start(segment);
      }
      return partition.locked(() -> offer(key, row));
    } catch (StoreGuard.Unavailable e) {
      throw stop(e);
    }
  }

  /**
   * Merges a partial row with its key's current one, unless either is a delete or the row is late.
   */
  void merge(GenericRow record, RecordInfo row) {
    if (row.isDeleteRecord()) {
      return;
    }
    byte[] key = keyOf(row);
    try {
      for (int attempt = 0; !partition.locked(() -> tryMerge(key, record, row)); attempt++) {
        store.guard.pause(
            attempt, "a row must be merged with one in a segment that is not loaded yet");
        partition.dropUnassigned();
      }
    } catch (StoreGuard.Unavailable e) {
      throw stop(e);
    }
  }

  void close() {
    if (rows != null) {
      rows.close();
    }
  }

  /**
   * After an interrupt Pinot may consume the message again into the same segment, although it has
   * indexed some of it. That is harmless, unless rows are merged.
   */
  private ConsumptionStopped stop(StoreGuard.Unavailable cause) {
    boolean couldMergeTwice =
        store.context.getPartialUpsertHandler() != null && !store.guard.isStopping();
    return new ConsumptionStopped(couldMergeTwice ? store.guard.fail(cause) : cause);
  }

  private byte[] keyOf(RecordInfo row) {
    return Keys.encode(row.getPrimaryKey(), store.context.getHashFunction());
  }

  private boolean offer(byte[] key, RecordInfo row) {
    if (open.docs.reuses(row.getDocId())) {
      partition.bitmaps.remove(open.segment, row.getDocId());
    }
    Object value =
        store.values.encodeConsumed(row, store.values.inherits() ? partition.find(key) : null);
    Outcome outcome =
        value instanceof Long
            ? rows.add(key, (long) (Long) value, row.isDeleteRecord())
            : rows.add(key, (String) value, row.isDeleteRecord());
    if (outcome.doc() >= 0) {
      open.docs.add(outcome.doc(), row.getDocId());
    }
    if (outcome.won()) {
      partition.mirrorWin(open, row.getDocId(), row.isDeleteRecord(), outcome.displaced());
    }
    return outcome.won();
  }

  /** Returns false if the current row's segment has yet to be announced. */
  private boolean tryMerge(byte[] key, GenericRow record, RecordInfo row) {
    Location current = partition.find(key);
    if (current == null || current.deleted() || !store.values.wins(row, current)) {
      return true;
    }
    SegmentCopy holder = partition.copyOf(current.segment(), current.outgoing());
    if (holder.segment == null) {
      return holder.expired;
    }
    int doc = holder.docs.toPinot(current.doc());
    // A doc beyond the indexed ones is that of a row which has just failed.
    if (doc != DocMap.LOST && doc < holder.segment.getSegmentMetadata().getTotalDocs()) {
      try {
        previousRow.init(holder.segment, doc);
        store.context.getPartialUpsertHandler().merge(previousRow, record, merged);
      } finally {
        merged.clear();
      }
    }
    return true;
  }

  /**
   * Pinot says nothing when one segment stops consuming and the next starts, except by its rows.
   */
  private void start(MutableSegment segment) {
    SegmentCopy next = new SegmentCopy(segment, creationTime.applyAsLong(segment));
    partition.locked(() -> begin(next));
    close();
    rows =
        partition.locked(() -> store.keys().openRowWriter(store.name, partition.number, next.name));
    open = next;
  }

  private Void begin(SegmentCopy next) {
    SegmentCopy namesake = partition.copies.get(next.name);
    if (namesake != null) {
      partition.remove(namesake);
      partition.settle();
    }
    if (open != null) {
      partition.stopConsuming(open);
    }
    StartConsuming start =
        new StartConsuming(store.name, next.name)
            .partition(partition.number)
            .sequence(next.storedSequence())
            .attributes(next.firstAttributes(null));
    // Replicas meet here, so `epochal diff` can compare their reports.
    store
        .keys()
        .commit(
            new Atomic(List.of(start, new TakeSnapshot(store.name).partition(partition.number))));
    partition.enter(next);
    return null;
  }
}
