package org.epochal.pinot;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.pinot.segment.local.indexsegment.immutable.ImmutableSegmentImpl;
import org.apache.pinot.segment.local.upsert.RecordInfo;
import org.apache.pinot.segment.local.upsert.UpsertUtils;
import org.apache.pinot.segment.spi.IndexSegment;
import org.epochal.AddSegment;
import org.epochal.Atomic;
import org.epochal.CommitOptions;
import org.epochal.Committed;
import org.epochal.ContinueSegment;
import org.epochal.KeysReleased;
import org.epochal.Outcome;
import org.epochal.Provisional;
import org.epochal.Records;
import org.epochal.ReplaceSegment;
import org.epochal.SetAttributes;
import org.roaringbitmap.buffer.MutableRoaringBitmap;

/**
 * Gives a sealed segment its bitmaps: from the store if that has its rows, or else by loading them.
 */
final class SegmentLoader {
  /** A part holds up the partition's consumer for about a millisecond. */
  private static final int PART_BYTES = 128 << 10;

  private static final CommitOptions OUTCOMES = new CommitOptions().outcomes();
  private static final CommitOptions CHANGES = new CommitOptions().changes();

  private final Partition partition;
  private final TableStore store;
  private final Ties ties;

  // The partition's load lock guards these.
  private final List<RecordInfo> part = new ArrayList<>();
  private final Records records = new Records();
  private boolean begun;

  SegmentLoader(Partition partition, Ties ties) {
    this.partition = partition;
    this.store = partition.store;
    this.ties = ties;
  }

  /**
   * Hands over the bitmaps if the store has a copy with this CRC, as after a restart or for a
   * reload. It reads no row, and returns false if the rows are needed.
   */
  boolean attach(ImmutableSegmentImpl segment) {
    return partition.locked(() -> tryAttach(segment));
  }

  /** Returns whether the store has, or had, keys of a segment of this name. */
  boolean knows(String name) {
    synchronized (partition) {
      SegmentCopy copy = partition.copies.get(name);
      return copy != null && !copy.keyless;
    }
  }

  /**
   * Loads a copy's rows, in the order of their docs, over any copy of its name. Returns how many
   * keys of that one were removed. The segment must have its empty bitmaps already.
   */
  long load(SegmentCopy copy, Iterator<RecordInfo> rows) {
    long removed;
    partition.loadLock.lock();
    try {
      begun = false;
      do {
        readPart(rows);
        partition.locked(() -> sendPart(copy));
      } while (rows.hasNext());
      removed = partition.locked(() -> end(copy));
    } catch (RuntimeException | Error e) {
      abandon(copy, e);
      throw e;
    } finally {
      part.clear();
      partition.loadLock.unlock();
    }
    store.awaitDurable();
    return removed;
  }

  private boolean tryAttach(ImmutableSegmentImpl segment) {
    SegmentCopy copy = partition.copies.get(segment.getSegmentName());
    if (copy == null || !segment.getSegmentMetadata().getCrc().equals(copy.crc)) {
      return false;
    }
    if (copy.segment != null && copy.segment.getValidDocIds() != null) {
      takeOver(segment, copy.segment);
    } else if (copy.keyless) {
      return false;
    } else {
      Provisional keys = store.keys();
      partition.bitmaps.give(
          segment,
          keys.validDocs(store.name, partition.number, copy.name).toMutableRoaringBitmap(),
          store.context.getDeleteRecordColumn() == null
              ? null
              : keys.queryableDocs(store.name, partition.number, copy.name)
                  .toMutableRoaringBitmap());
    }
    copy.segment = segment;
    copy.expired = false;
    return true;
  }

  private void takeOver(ImmutableSegmentImpl segment, IndexSegment old) {
    MutableRoaringBitmap valid = old.getValidDocIds().getMutableRoaringBitmap();
    MutableRoaringBitmap queryable = UpsertUtils.getQueryableDocIdsSnapshotFromSegment(old);
    if (!partition.bitmaps.hasView()) {
      partition.bitmaps.give(segment, valid, queryable);
      return;
    }
    partition.bitmaps.give(segment, new MutableRoaringBitmap(), new MutableRoaringBitmap());
    for (int doc : valid) {
      partition.bitmaps.move(old, doc, segment, doc, !queryable.contains(doc));
    }
  }

  private void readPart(Iterator<RecordInfo> rows) {
    part.clear();
    records.clear();
    while (rows.hasNext() && records.byteSize() < PART_BYTES) {
      RecordInfo row = rows.next();
      byte[] key = Keys.encode(row.getPrimaryKey(), store.context.getHashFunction());
      Object value = store.values.encodeSealed(row);
      if (value instanceof Long) {
        records.add(key, (long) (Long) value);
      } else {
        records.add(key, (String) value);
      }
      records.doc(row.getDocId());
      if (row.isDeleteRecord()) {
        records.delete();
      }
      part.add(row);
    }
  }

  private Void sendPart(SegmentCopy copy) {
    List<Outcome> outcomes = (begun ? sendNext(copy) : sendFirst(copy)).outcomes();
    for (int i = 0; i < part.size(); i++) {
      if (outcomes.get(i).won()) {
        partition.mirrorWin(
            copy,
            part.get(i).getDocId(),
            part.get(i).isDeleteRecord(),
            outcomes.get(i).displaced());
      }
    }
    return null;
  }

  private Committed sendFirst(SegmentCopy copy) {
    SegmentCopy replaced = partition.copies.get(copy.name);
    Map<String, String> attributes = copy.firstAttributes(replaced);
    Optional<List<String>> yieldsTo = ties.yieldsTo(copy, replaced, partition.copies.values());
    Committed result;
    if (replaced == null) {
      AddSegment add =
          new AddSegment(store.name, copy.name, records)
              .partition(partition.number)
              .sequence(copy.storedSequence());
      yieldsTo.ifPresent(add::yieldsTo);
      result = store.keys().commit(add.attributes(attributes).more(true), OUTCOMES);
    } else {
      partition.stopConsuming(replaced);
      ReplaceSegment replace =
          new ReplaceSegment(store.name, copy.name, records).partition(partition.number);
      yieldsTo.ifPresent(replace::yieldsTo);
      result = store.keys().commit(replace.attributes(attributes).more(true), OUTCOMES);
    }
    begun = true;
    partition.outgoing = partition.enter(copy);
    return result;
  }

  private Committed sendNext(SegmentCopy copy) {
    ContinueSegment next =
        new ContinueSegment(store.name, copy.name, records).partition(partition.number);
    ties.yieldsTo(copy, partition.outgoing, partition.copies.values()).ifPresent(next::yieldsTo);
    return store.keys().commit(next.more(true), OUTCOMES);
  }

  /** The CRC is committed with the end of the load, so a copy that has one has all its rows. */
  private long end(SegmentCopy copy) {
    SegmentCopy replaced = partition.outgoing;
    if (replaced != null && replaced.unsealed) {
      store.followConsistencyMode();
    }
    String crc = copy.segment.getSegmentMetadata().getCrc();
    records.clear();
    ContinueSegment last =
        new ContinueSegment(store.name, copy.name, records).partition(partition.number);
    SetAttributes mark =
        new SetAttributes()
            .table(store.name)
            .partition(partition.number)
            .segment(copy.name)
            .set(copy.lastAttributes(crc));
    KeysReleased released =
        store.keys().commit(new Atomic(List.of(last, mark)), CHANGES).resultOf(last);
    partition.mirrorRelease(replaced, released);
    partition.outgoing = null;
    partition.missing.remove(copy.name);
    copy.crc = crc;
    return released.removed();
  }

  /** Pinot discards a segment whose load has thrown, and does not say when. */
  private void abandon(SegmentCopy copy, Throwable cause) {
    synchronized (partition) {
      if (!begun) {
        return;
      }
      partition.bitmaps.give(
          (ImmutableSegmentImpl) copy.segment,
          new MutableRoaringBitmap(),
          new MutableRoaringBitmap());
      if (partition.outgoing != null) {
        // Queries go on reading the old copy, and some of its keys have left it.
        store.guard.fail(cause);
      }
      partition.remove(copy);
    }
  }
}
