package org.epochal.pinot;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.FileUtils;
import org.apache.pinot.segment.local.upsert.UpsertContext;
import org.apache.pinot.spi.utils.ConsumingSegmentConsistencyModeListener;
import org.apache.pinot.spi.utils.builder.TableNameBuilder;
import org.epochal.AlterTable;
import org.epochal.Atomic;
import org.epochal.CommitOptions;
import org.epochal.Consistency;
import org.epochal.CreateTable;
import org.epochal.EpochalException;
import org.epochal.ErrorCode;
import org.epochal.Hold;
import org.epochal.KeysSwept;
import org.epochal.Metrics;
import org.epochal.Parallel;
import org.epochal.Provisional;
import org.epochal.SetAttributes;
import org.epochal.Store;
import org.epochal.SweepKeys;
import org.epochal.TableInfo;
import org.epochal.UpsertMode;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One table's store, with what all of its partitions share. The Epochal table has Pinot's name. */
final class TableStore {
  private static final Logger LOG = LoggerFactory.getLogger(TableStore.class);

  /** The attribute that says which table, and which of its settings, the keys were built for. */
  private static final String BUILT_FOR = "builtFor";

  final String name;
  final UpsertContext context;
  final Settings settings;
  final Assignment assignment;
  final ValueOrder values;
  final StoreGuard guard;

  /** The TTLs are the table's, so its partitions take turns to sweep. */
  private final Object sweepLock = new Object();

  private final DamageNote damage;

  private Store store;
  private Hold listener;
  private Gauges gauges;
  private Consistency consistency; // Guarded by this. Null until it is first needed.

  TableStore(String name, UpsertContext context) throws Unsupported {
    if (!TableNameBuilder.isRealtimeTableResource(name)) {
      throw new Unsupported("Epochal serves only REALTIME tables");
    }
    if (context.isEnableDeletedKeysCompactionConsistency()) {
      throw new Unsupported("Epochal does not support enableDeletedKeysCompactionConsistency");
    }
    this.name = name;
    this.context = context;
    values =
        new ValueOrder(
            context.getSchema(),
            context.getComparisonColumns(),
            context.getMetadataTTL() > 0 || context.getDeletedKeysTTL() > 0);
    settings = new Settings(name, context);
    assignment = new Assignment(name, context.getTableDataManager());
    guard = new StoreGuard(name, settings.directory);
    damage = new DamageNote(settings.directory);
  }

  /** Opens the store, or an empty one in its place if it cannot serve this table. */
  TableInfo open() {
    if (damage.exists()) {
      setAside("it was found damaged");
    }
    String builtFor = builtFor();
    String fault;
    try {
      store = Store.open(settings.directory, settings.options);
      if (store.tables().isEmpty()) {
        return create(builtFor);
      }
      TableInfo table = store.table(name);
      String found = table.attributes().get(BUILT_FOR);
      if (builtFor.equals(found)) {
        return table;
      }
      fault = "it was built for " + found + ", and the table is now " + builtFor;
    } catch (EpochalException e) {
      if (e.error() == ErrorCode.IO) {
        throw e; // The store may be sound, and a new one would fare no better.
      }
      fault = e.getMessage();
    }
    abandon();
    setAside(fault);
    store = Store.open(settings.directory, settings.options);
    return create(builtFor);
  }

  /** Lets operators and monitoring in. The socket takes no operation, since Pinot would miss it. */
  void publish() {
    gauges = new Gauges(name, store, guard);
    try {
      listener = store.listen(List.of());
    } catch (EpochalException e) {
      LOG.warn(
          "Table {}: the store has no socket, so `epochal get` reads its files instead", name, e);
    }
  }

  /** Every commit is provisional. Whoever needs one to be durable waits outside the locks. */
  Provisional keys() {
    return store.provisional();
  }

  void awaitDurable() {
    try {
      store.awaitDurable(keys().index());
    } catch (EpochalException e) {
      throw guard.fail(e); // Room was reserved with each commit, so this is no full disk.
    }
  }

  /**
   * Returns whether the keys that a consumed segment gives up go back to their previous rows. Where
   * Pinot does not revert, its next start brings those rows back. A store would hide them for good.
   */
  boolean reverts() {
    return ConsumingSegmentConsistencyModeListener.getInstance().getConsistencyMode()
        != ConsumingSegmentConsistencyModeListener.Mode.UNSAFE;
  }

  /** The cluster's mode can change at any time, so call this before such a segment ends. */
  synchronized void followConsistencyMode() {
    Consistency wanted = reverts() ? Consistency.PROTECTED : Consistency.UNSAFE;
    if (wanted != consistency) {
      keys().commit(new AlterTable(name).consistency(wanted));
      consistency = wanted;
    }
  }

  /**
   * Removes the keys, or only the tombstones, whose value is below {@code bound}. Pinot's TTLs are
   * doubles and the store's are whole, so the bound is given as a TTL of 1 below a watermark.
   */
  KeysSwept sweep(int partition, boolean onlyTombstones, long bound) {
    synchronized (sweepLock) {
      keys()
          .commit(
              new AlterTable(name)
                  .metadataTtl(onlyTombstones ? 0 : 1)
                  .deletedKeysTtl(onlyTombstones ? 1 : 0));
      return keys()
          .commit(
              new SweepKeys(name).partition(partition).watermark(bound + 1),
              new CommitOptions().changes());
    }
  }

  /** Leaves nothing for the next start to replay, or no store at all if the table is deleted. */
  void close() throws IOException {
    gauges.remove();
    boolean deleted = context.getTableDataManager().isDeleted();
    try {
      if (!deleted && guard.isRunning()) {
        Metrics metrics = store.metrics();
        if (metrics.appliedIndex() > metrics.imageIndex()) {
          store.checkpoint();
        }
        store.checkHealth();
      }
    } catch (EpochalException e) {
      LOG.warn("Table {}: the next start may have to replay or rebuild the store", name, e);
      damage.leaveFor(e);
    } finally {
      abandon();
    }
    if (deleted) {
      FileUtils.deleteDirectory(settings.directory.toFile());
      FileUtils.deleteDirectory(aside().toFile());
    }
  }

  /** Closes the store, if it is open. A failure loses nothing that a start cannot make up for. */
  void abandon() {
    if (listener != null) {
      listener.close();
    }
    try {
      if (store != null) {
        store.close();
      }
    } catch (EpochalException e) {
      LOG.warn("Table {}: the store did not close cleanly: {}", name, e.getMessage());
    }
  }

  private TableInfo create(String builtFor) {
    LOG.info("Table {}: building the store {} from the segments", name, settings.directory);
    CreateTable table =
        new CreateTable(name)
            .comparisonType(values.type())
            .upsert(
                context.getPartialUpsertHandler() == null ? UpsertMode.FULL : UpsertMode.PARTIAL)
            .dropOutOfOrder(context.isDropOutOfOrderRecord())
            .rewindable(true)
            .parallel(Parallel.ALLOW_ALWAYS); // Pinot enforces its own policy.
    keys()
        .commit(
            new Atomic(
                List.of(table, new SetAttributes().table(name).set(Map.of(BUILT_FOR, builtFor)))));
    return keys().table(name);
  }

  /** Lists all that decides which keys the store has, and what their bytes mean. */
  private String builtFor() {
    return "layout=1 created="
        + assignment.tableCreationTime()
        + " key="
        + typed(context.getPrimaryKeyColumns())
        + " hash="
        + context.getHashFunction()
        + " comparison="
        + typed(context.getComparisonColumns())
        + " delete="
        + context.getDeleteRecordColumn()
        + " mode="
        + context.getUpsertMode()
        + " drop="
        + context.isDropOutOfOrderRecord()
        + " metadataTTL="
        + plain(context.getMetadataTTL())
        + " deletedKeysTTL="
        + plain(context.getDeletedKeysTTL());
  }

  /** Unlike {@link Double#toString}, this is the same in every release of Java. */
  private static String plain(double ttl) {
    return new BigDecimal(Math.min(ttl, Double.MAX_VALUE)).toPlainString();
  }

  private List<String> typed(List<String> columns) {
    List<String> typed = new ArrayList<>();
    for (String column : columns) {
      typed.add(
          column + ":" + context.getSchema().getFieldSpecFor(column).getDataType().getStoredType());
    }
    return typed;
  }

  private void setAside(String fault) {
    LOG.warn(
        "Table {}: rebuilding the store, because {}. The old one is now {}, and may be deleted",
        name,
        fault,
        aside());
    try {
      FileUtils.deleteDirectory(aside().toFile());
      Files.move(settings.directory, aside());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Path aside() {
    return settings.directory.resolveSibling(settings.directory.getFileName() + ".aside");
  }
}
