package org.epochal;

import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonObject;
import java.nio.file.Path;
import java.util.function.BiConsumer;

/** The whole state at one index. It may outlive its store. */
public final class Snapshot extends Reads implements AutoCloseable {
  private final Events events; // Null if the snapshot was taken from an open store.

  Snapshot(Handle handle, Events events) {
    super(handle);
    this.events = events;
  }

  /** Reads the newest state of a store, which a writer may have open, or an image file. */
  public static Snapshot open(Path path) {
    return open(path, Json.object());
  }

  /** Reads a store as it was at an index within its history. */
  public static Snapshot open(Path directory, long index) {
    return open(directory, Json.object().add("at", index));
  }

  private static Snapshot open(Path path, JsonObject options) {
    Events events = new Events(path);
    try {
      return new Snapshot(
          Handle.open(path, options.add("readOnly", true), events, "snapshot"), events);
    } catch (RuntimeException | Error e) {
      events.end();
      throw e;
    }
  }

  /** Passes each key of a partition to {@code action}, with its location. */
  public void forEachKey(String table, int partition, BiConsumer<byte[], Location> action) {
    SegmentNames names = new SegmentNames();
    Handle cursor = handle.take(Wire.request("take", "keys", table, partition), "cursor");
    try {
      JsonObject next = Wire.request("read", "next");
      for (byte[] some = cursor.fetch(next, null);
          some.length > 0;
          some = cursor.fetch(next, null)) {
        for (Entry entry = new Entry(some); entry.exists(); entry.next()) {
          byte[] key = entry.name();
          entry.next();
          action.accept(key, new CopiedLocation(entry, names));
        }
      }
    } finally {
      cursor.close();
    }
  }

  @Override
  public void close() {
    handle.close();
    if (events != null) {
      events.end();
    }
  }
}
