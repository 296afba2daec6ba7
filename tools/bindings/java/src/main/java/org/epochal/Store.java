package org.epochal;

import com.eclipsesource.json.JsonObject;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;

/**
 * An open store. A commit returns once it is durable, and a read sees only what is. Many threads
 * may use it at once, and their commits share syncs.
 *
 * <pre>{@code
 * try (Store store = Store.open(path, new Options().createIfMissing())) {
 *   store.commit(new CreateTable("orders"));
 *   store.commit(new AddSegment("orders", "s0", new Records().add("1001", 7)));
 *   Optional<Location> row = store.findKey("orders", 0, "1001");
 * }
 * }</pre>
 */
public final class Store extends Commits implements AutoCloseable {
  private final Events events;
  private final Provisional provisional;
  private boolean closed; // Guarded by this.

  private Store(Handle handle, Events events) {
    super(handle);
    this.events = events;
    this.provisional = new Provisional(handle.take(Wire.request("take", "provisional"), "store"));
  }

  /** Opens a store that exists, with the default options. */
  public static Store open(Path directory) {
    return open(directory, new Options());
  }

  /**
   * Opens a store as its one writer, and recovers it if the last one crashed.
   *
   * @throws UnsatisfiedLinkError if the native library does not load
   */
  public static Store open(Path directory, Options options) {
    Events events = new Events(directory);
    Handle handle = null;
    try {
      handle = Handle.open(directory, options.members, events, "store");
      return new Store(handle, events);
    } catch (RuntimeException | Error e) {
      if (handle != null) {
        handle.close();
      }
      events.end();
      throw e;
    }
  }

  /** Returns the same store without the waits for the disk. */
  public Provisional provisional() {
    return provisional;
  }

  /** Makes the provisional commits up to an index durable now. */
  public void awaitDurable(long index) {
    handle.ask(Wire.request("do", "awaitDurable").add("index", index));
  }

  /** Returns a future that completes once the store has made an index durable by itself. */
  public CompletableFuture<Void> whenDurable(long index) {
    return events.await("durable", handle, Wire.request("do", "whenDurable").add("index", index));
  }

  /**
   * Returns a future that completes once no query on the table is older than an index. The rows
   * that this index removed may then be deleted.
   */
  public CompletableFuture<Void> whenUnreferenced(String table, long index) {
    JsonObject request = Wire.request("do", "whenUnreferenced").add("table", Wire.required(table));
    return events.await("unreferenced", handle, request.add("index", index));
  }

  /** Writes an image, from which the next start is quick, and returns its index. */
  public long checkpoint() {
    return handle.ask(Wire.request("do", "checkpoint")).get("index").asLong();
  }

  /** Throws if the store has stopped, or if the last run of some background work has failed. */
  public void checkHealth() {
    JsonObject health = read(Wire.request("read", "health")).asObject();
    if (!health.get("ok").asBoolean()) {
      throw EpochalException.of(health);
    }
  }

  /** Returns the store in figures. This also works once it has stopped. */
  public Metrics metrics() {
    return new Metrics(read(Wire.request("read", "metrics")));
  }

  /** Waits for the one permit to consume into a partition. */
  public Permit admitConsumer(String table, int partition, Duration timeout) {
    JsonObject request = Wire.request("take", "permit", table, partition);
    return new Permit(handle.take(request.add("timeoutMs", Wire.millis(timeout)), "permit"));
  }

  /** Marks a table as failed. If that cannot be committed now, admits nobody to it until it can. */
  public void offloadFailed(String table, int partition, String segment, String error) {
    JsonObject request = Wire.request("do", "offloadFailed", table, partition);
    handle.ask(request.add("segment", Wire.required(segment)).add("error", error));
  }

  /** Keeps new queries on the tables waiting. Take it, commit, store the rows, and close it. */
  public Hold holdQueries(Collection<String> tables) {
    return new Hold(
        handle.take(
            Wire.request("take", "unpublished").add("tables", Wire.valueOf(tables)), "hold"));
  }

  /**
   * Commits a change to base tables, or an {@link Atomic} of them, and keeps refreshes from reading
   * those tables meanwhile. Make the change visible, and then close the guard.
   */
  public BaseChangeGuard beginBaseChange(Operation<?> change, Duration timeout) {
    JsonObject request = Wire.request("take", "baseChange").add("operation", change.toJson());
    return new BaseChangeGuard(
        handle.take(request.add("timeoutMs", Wire.millis(timeout)), "guard"));
  }

  /** Aligns a view's partitions with the host's, and begins a refresh of it. */
  public Refresh startRefresh(BeginRefresh begin, Refresh.Steps steps, Duration timeout) {
    return new Refresh(handle, begin, steps, timeout);
  }

  /**
   * Listens on the store's Unix socket until the hold is closed. The command line can then read,
   * write a checkpoint, and commit {@link InvalidateMv} and {@link SetAttributes}.
   */
  public Hold listen() {
    return new Hold(handle.take(Wire.request("take", "listener"), "listener"));
  }

  /** Listens, and lets in only the operations that are named, as in "invalidateMv". */
  public Hold listen(Collection<String> operations) {
    return new Hold(
        handle.take(
            Wire.request("take", "listener").add("operations", Wire.valueOf(operations)),
            "listener"));
  }

  /**
   * Makes all commits durable, and lets another writer in. Snapshots and queries still answer
   * afterwards. Closing again does nothing.
   *
   * @throws EpochalException if the store had stopped, or its last write failed; it is closed
   *     anyway
   */
  @Override
  public void close() {
    Events.checkOutside();
    synchronized (this) {
      if (closed) {
        return;
      }
      closed = true;
      try {
        handle.ask(Wire.request("do", "close"));
      } finally {
        provisional.handle.close();
        handle.close();
        events.end();
      }
    }
  }
}
