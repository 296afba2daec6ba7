package org.epochal.pinot;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.apache.pinot.segment.local.segment.readers.PrimaryKeyReader;
import org.apache.pinot.segment.local.upsert.UpsertContext;
import org.epochal.CommitOptions;
import org.epochal.DocChanges;
import org.epochal.EpochalException;
import org.epochal.KeysReleased;
import org.epochal.Location;
import org.epochal.RemoveSegment;
import org.epochal.Rewind;
import org.epochal.RowWriter;
import org.epochal.StopConsuming;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The copies of one partition's segments. Its monitor covers each commit together with the changes
 * to Pinot's bitmaps, so that those are made in the store's order.
 */
final class Partition {
  private static final Logger LOG = LoggerFactory.getLogger(Partition.class);

  final TableStore store;
  final int number;
  final Bitmaps bitmaps;

  /** Held for a whole load, of which the store allows one at a time, and for a sweep. */
  final Lock loadLock = new ReentrantLock(true);

  // The monitor guards all that follows.
  final Map<String, SegmentCopy> copies;
  final Set<String> missing; // See Recovery.Found.
  SegmentCopy outgoing; // The copy that a load is replacing, or null.
  final AtomicLong keyCount = new AtomicLong(); // Also read without the monitor.

  /** Removals that a full disk has refused. Pinot must not wait for them, since they free room. */
  private final Deque<SegmentCopy> owed = new ArrayDeque<>();

  private boolean inStore;
  private RowWriter finder; // Only ever looks up.

  Partition(TableStore store, int number, Recovery.Found found, Bitmaps bitmaps) {
    this.store = store;
    this.number = number;
    this.bitmaps = bitmaps;
    copies = found.copies;
    missing = found.missing;
    keyCount.set(found.keyCount);
    inStore = found.inStore;
  }

  /** Runs a step under the monitor, as {@link StoreGuard#run} does. */
  <T> T locked(Supplier<T> step) {
    return store.guard.run(
        this,
        () -> {
          settle();
          return step.get();
        });
  }

  /** Notes a copy that the store has just accepted. */
  void enter(SegmentCopy copy) {
    inStore = true;
    copies.put(copy.name, copy);
  }

  /** Lets the next segment start, also while this one is being replaced. */
  void stopConsuming(SegmentCopy copy) {
    if (copy.consuming && copies.get(copy.name) == copy) {
      store.keys().commit(new StopConsuming(store.name, copy.name).partition(number));
      copy.consuming = false;
    }
  }

  /** Returns where a key is, or null. The next call overwrites the answer. */
  Location find(byte[] key) {
    if (finder == null && inStore) {
      finder = store.keys().openRowWriter(store.name, number, "none");
    }
    return finder == null ? null : finder.find(key);
  }

  SegmentCopy copyOf(String name, boolean isOutgoing) {
    SegmentCopy copy = isOutgoing ? outgoing : copies.get(name);
    if (copy == null) {
      throw store.guard.fail(
          new IllegalStateException("it has a key in the unknown segment " + name));
    }
    return copy;
  }

  /** Mirrors a record that has won its key. {@code displaced} is null if the key is new. */
  void mirrorWin(SegmentCopy winner, int doc, boolean tombstone, Location displaced) {
    if (displaced == null) {
      keyCount.incrementAndGet();
      bitmaps.add(winner.segment, doc, tombstone);
      return;
    }
    SegmentCopy loser = copyOf(displaced.segment(), displaced.outgoing());
    int oldDoc = loser.docs.toPinot(displaced.doc());
    boolean keepsDoc = loser == outgoing && !winner.unsealed && !bitmaps.hasView();
    // A segment that is not announced yet gets its bitmaps from the store when it is.
    if (loser.segment == null || oldDoc == DocMap.LOST || keepsDoc) {
      bitmaps.add(winner.segment, doc, tombstone);
    } else {
      bitmaps.move(loser.segment, oldDoc, winner.segment, doc, tombstone);
    }
  }

  /** Mirrors the end of a copy, which the store must still count as outgoing or by its name. */
  void mirrorRelease(SegmentCopy ended, KeysReleased result) {
    keyCount.addAndGet(-result.removed());
    if (result.reverted() > 0 && bitmaps.hasView() && ended.segment != null) {
      for (DocChanges changes : result.changes()) {
        if (copyOf(changes.segment(), changes.outgoing()) == ended) {
          moveBack(ended, changes.removed());
        }
      }
    }
    mirror(result.changes());
  }

  void mirror(List<DocChanges> all) {
    for (DocChanges changes : all) {
      SegmentCopy copy = copyOf(changes.segment(), changes.outgoing());
      if (copy.segment == null) {
        continue;
      }
      for (int stored : changes.removed()) {
        int doc = copy.docs.toPinot(stored);
        if (doc != DocMap.LOST) {
          bitmaps.remove(copy.segment, doc);
        }
      }
      for (int doc : changes.added()) { // Only a sealed copy gets docs back.
        bitmaps.add(copy.segment, doc, changes.tombstones().contains(doc));
      }
    }
  }

  /**
   * A list of changes does not say which row took over from which, and a view must see both at
   * once.
   */
  private void moveBack(SegmentCopy ended, RoaringBitmap released) {
    UpsertContext context = store.context;
    try (PrimaryKeyReader keys =
        new PrimaryKeyReader(ended.segment, context.getPrimaryKeyColumns())) {
      for (int stored : released) {
        int doc = ended.docs.toPinot(stored);
        if (doc == DocMap.LOST || doc >= ended.segment.getSegmentMetadata().getTotalDocs()) {
          continue;
        }
        Location now = find(Keys.encode(keys.getPrimaryKey(doc), context.getHashFunction()));
        SegmentCopy holder = now == null ? null : copyOf(now.segment(), now.outgoing());
        if (holder != null && holder.segment != null && !holder.unsealed) {
          bitmaps.move(ended.segment, doc, holder.segment, now.doc(), now.deleted());
        }
      }
    } catch (IOException | RuntimeException e) {
      throw store.guard.fail(e);
    }
  }

  /**
   * Removes a copy from the store, or if the disk is full, before the next change. Never throws.
   */
  synchronized void remove(SegmentCopy copy) {
    missing.remove(copy.name);
    if (!owed.contains(copy)) {
      owed.add(copy);
    }
    try {
      if (store.guard.isRunning()) {
        settle();
      }
    } catch (EpochalException e) {
      if (!StoreGuard.canPass(e)) {
        store.guard.fail(e);
      }
    } finally {
      copy.segment = null; // Pinot is about to destroy it.
    }
  }

  /** Makes the removals that are owed. */
  void settle() {
    for (SegmentCopy copy = owed.peek(); copy != null; copy = owed.peek()) {
      CommitOptions options = new CommitOptions();
      if (copy.unsealed) {
        store.followConsistencyMode();
        options.changes();
      }
      KeysReleased result =
          store.keys().commit(new RemoveSegment(store.name, copy.name).partition(number), options);
      owed.remove();
      mirrorRelease(copy, result);
      copies.remove(copy.name);
    }
  }

  /** Forgets the segments that were expected at the start, and that the server has lost since. */
  void dropUnassigned() {
    List<SegmentCopy> unannounced = new ArrayList<>();
    synchronized (this) {
      copies.values().stream()
          .filter(copy -> copy.segment == null && !copy.expired)
          .forEach(unannounced::add);
      if (unannounced.isEmpty() && missing.isEmpty()) {
        return;
      }
    }
    Set<String> assigned;
    try {
      assigned = store.assignment.segments().keySet();
    } catch (RuntimeException e) {
      LOG.warn("Table {}: could not check for segments that this server has lost", store.name, e);
      return;
    }
    synchronized (this) {
      missing.retainAll(assigned);
      for (SegmentCopy copy : unannounced) {
        if (copy.segment == null
            && copies.get(copy.name) == copy
            && !assigned.contains(copy.name)) {
          remove(copy);
        }
      }
    }
  }

  /** Takes the consumed rows back now, so that the next start does not have to. */
  synchronized void close() {
    if (finder != null) {
      finder.close();
    }
    try {
      if (store.guard.isRunning() && copies.values().stream().anyMatch(copy -> copy.unsealed)) {
        store.keys().commit(new Rewind(store.name).partition(number));
      }
    } catch (EpochalException e) {
      LOG.info("Table {}: the next start will rewind: {}", store.name, e.getMessage());
    }
  }
}
