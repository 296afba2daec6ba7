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
import org.epochal.AllCommitted;
import org.epochal.Atomic;
import org.epochal.CommitOptions;
import org.epochal.Committed;
import org.epochal.ContinueSegment;
import org.epochal.KeysReleased;
import org.epochal.Outcome;
import org.epochal.Provisional;
import org.epochal.Records;
import org.epochal.RemoveSegment;
import org.epochal.ReplaceSegment;
import org.epochal.SetAttributes;
import org.roaringbitmap.RoaringBitmap;
import org.roaringbitmap.buffer.MutableRoaringBitmap;

/**
 * Gives a sealed segment its bitmaps: from the store if that has its rows, or else by loading them.
 */
final class SegmentLoader {
  /** A part holds up the partition's consumer for about a millisecond. */
  private static final int PART_BYTES = 128 << 10;

  /** Stands in for the CRC of a copy that no announced segment may be attached to. */
  private static final String READ_AGAIN = "none";

  private static final CommitOptions OUTCOMES = new CommitOptions().outcomes();
  private static final CommitOptions CHANGES = new CommitOptions().changes();

  private final Partition partition;
  private final TableStore store;
  private final Ties ties;

  // The partition's load lock guards these.
  private final List<RecordInfo> part = new ArrayList<>();
  private final Records records = new Records();
  private boolean begun;
  private boolean replacing;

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
      replacing = false;
      do {
        readPart(rows);
        partition.locked(() -> sendPart(copy));
      } while (rows.hasNext());
      removed = partition.locked(() -> end(copy));
      // A refresh that removed keys may have them with lower values. Pinot hides those rows
      // until it next reads the segment, so that reading must not be skipped.
      if (removed == 0 && READ_AGAIN.equals(copy.crc)) {
        partition.locked(() -> vouch(copy));
      }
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
          withoutRuns(keys.validDocs(store.name, partition.number, copy.name)),
          store.context.getDeleteRecordColumn() == null
              ? null
              : withoutRuns(keys.queryableDocs(store.name, partition.number, copy.name)));
    }
    copy.segment = segment;
    copy.expired = false;
    return true;
  }

  /** Roaring splits a run for each doc that leaves it, and never turns the pieces into bits. */
  private static MutableRoaringBitmap withoutRuns(RoaringBitmap docs) {
    docs.removeRunCompression();
    return docs.toMutableRoaringBitmap();
  }

  private void takeOver(ImmutableSegmentImpl segment, IndexSegment old) {
    MutableRoaringBitmap valid = old.getValidDocIds().getMutableRoaringBitmap();
    MutableRoaringBitmap queryable = UpsertUtils.getQueryableDocIdsSnapshotFromSegment(old);
    if (!partition.bitmaps.hasView()) {
      partition.bitmaps.give(segment, valid, queryable);
      return;
    }
    partition.bitmaps.clear(segment);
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
    SegmentCopy known = partition.copies.get(copy.name);
    copy.rewound = known != null && known.rewound && known.crc == null;
    Map<String, String> attributes = copy.firstAttributes(known);
    Optional<List<String>> yieldsTo = ties.yieldsTo(copy, partition.copies.values());
    Committed result;
    if (known != null && known.segment != null) {
      partition.stopConsuming(known);
      ReplaceSegment replace =
          new ReplaceSegment(store.name, copy.name, records).partition(partition.number);
      yieldsTo.ifPresent(replace::yieldsTo);
      result = store.keys().commit(replace.attributes(attributes).more(true), OUTCOMES);
      partition.outgoing = known;
      replacing = true;
    } else {
      AddSegment add =
          new AddSegment(store.name, copy.name, records)
              .partition(partition.number)
              .sequence(copy.storedSequence())
              .attributes(attributes)
              .more(true);
      yieldsTo.ifPresent(add::yieldsTo);
      result = known == null ? store.keys().commit(add, OUTCOMES) : addInsteadOf(known, add);
    }
    begun = true;
    partition.enter(copy);
    return result;
  }

  /** Pinot no longer has the stored copy, so its values must not outrank those of the new one. */
  private Committed addInsteadOf(SegmentCopy stale, AddSegment add) {
    RemoveSegment remove = new RemoveSegment(store.name, stale.name).partition(partition.number);
    AllCommitted both = store.keys().commit(new Atomic(List.of(remove, add)), OUTCOMES);
    partition.keyCount.addAndGet(-both.resultOf(remove).removed());
    return both.resultOf(add);
  }

  private Committed sendNext(SegmentCopy copy) {
    ContinueSegment next =
        new ContinueSegment(store.name, copy.name, records).partition(partition.number);
    ties.yieldsTo(copy, partition.copies.values()).ifPresent(next::yieldsTo);
    return store.keys().commit(next.more(true), OUTCOMES);
  }

  /** The CRC is committed with the end of the load, so a copy that has one has all its rows. */
  private long end(SegmentCopy copy) {
    SegmentCopy replaced = partition.outgoing;
    if (replaced != null && replaced.unsealed) {
      store.followConsistencyMode();
    }
    boolean refresh = replaced != null && !replaced.unsealed;
    String crc = refresh ? READ_AGAIN : copy.segment.getSegmentMetadata().getCrc();
    records.clear();
    ContinueSegment last =
        new ContinueSegment(store.name, copy.name, records).partition(partition.number);
    KeysReleased released =
        store.keys().commit(new Atomic(List.of(last, mark(copy, crc))), CHANGES).resultOf(last);
    partition.mirrorRelease(replaced, released);
    partition.outgoing = null;
    partition.missing.remove(copy.name);
    copy.crc = crc;
    return released.removed();
  }

  /** Stores the CRC, so that the next start attaches the segment without reading it. */
  private Void vouch(SegmentCopy copy) {
    String crc = copy.segment.getSegmentMetadata().getCrc();
    store.keys().commit(mark(copy, crc));
    copy.crc = crc;
    return null;
  }

  private SetAttributes mark(SegmentCopy copy, String crc) {
    return new SetAttributes()
        .table(store.name)
        .partition(partition.number)
        .segment(copy.name)
        .set(copy.lastAttributes(crc));
  }

  /** Pinot discards a segment whose load has thrown, and does not say when. */
  private void abandon(SegmentCopy copy, Throwable cause) {
    synchronized (partition) {
      if (!begun) {
        return;
      }
      partition.bitmaps.clear((ImmutableSegmentImpl) copy.segment);
      if (replacing) {
        // Queries go on reading the old copy, and some of its keys have left it.
        store.guard.fail(cause);
      }
      partition.remove(copy);
    }
  }
}
