package org.epochal;

import com.eclipsesource.json.JsonObject;
import com.eclipsesource.json.JsonValue;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.roaringbitmap.RoaringBitmap;

/**
 * What a {@link Store}, its {@link Provisional} side and a {@link Snapshot} can all be asked. Many
 * threads may ask at once. An unknown name is {@link ErrorCode#NOT_FOUND}.
 */
public abstract class Reads {
  final Handle handle;

  Reads(Handle handle) {
    this.handle = handle;
  }

  /** Returns the index of the last operation that the reads see. */
  public long index() {
    return handle.ask(Wire.request("read", "index")).get("index").asLong();
  }

  /** Returns the hash of the whole state, which takes a pass over all keys. */
  public String stateHash() {
    return read(Wire.request("read", "stateHash")).asString();
  }

  /** Returns the names of the views. */
  public List<String> views() {
    return Wire.namesOf(read(Wire.request("read", "views")));
  }

  /** Returns a view with all its partitions. */
  public ViewInfo view(String mv) {
    return new ViewInfo(read(Wire.request("read", "view").add("mv", Wire.required(mv))));
  }

  /** Returns a view with only the partitions that are named. */
  public ViewInfo view(String mv, Collection<String> partitions) {
    JsonObject request = Wire.request("read", "view").add("mv", Wire.required(mv));
    return new ViewInfo(read(request.add("partitions", Wire.valueOf(partitions))));
  }

  /** Returns whether a query may use a view's partition, and if not, why. */
  public Usability usability(String mv, String partition) {
    JsonObject request = Wire.request("read", "usability").add("mv", Wire.required(mv));
    return new Usability(read(request.add("partition", Wire.required(partition))));
  }

  /** Returns the names of the upsert tables. */
  public List<String> tables() {
    return Wire.namesOf(read(Wire.request("read", "tables")));
  }

  /** Returns a table, without its keys and docs. */
  public TableInfo table(String table) {
    return new TableInfo(read(Wire.request("read", "table").add("table", Wire.required(table))));
  }

  /** Returns one partition of a table, without its keys and docs. */
  public PartitionInfo partition(String table, int partition) {
    return new PartitionInfo(read(Wire.request("read", "partition", table, partition)));
  }

  /** Returns the offset at which to consume next, if the store knows one. */
  public OptionalLong resumeOffset(String table, int partition) {
    return partition(table, partition).maybeNumber("resumeOffset");
  }

  /** Returns the row that holds the key whose bytes are the UTF-8 of {@code key}. */
  public Optional<Location> findKey(String table, int partition, String key) {
    return findKey(table, partition, Wire.utf8(key));
  }

  /** Returns the row that holds a key. */
  public Optional<Location> findKey(String table, int partition, byte[] key) {
    return findKeys(table, partition, List.of(key)).get(0);
  }

  /** Looks up many keys at one index, which is faster than one at a time. */
  public List<Optional<Location>> findKeys(String table, int partition, List<byte[]> keys) {
    Records input = new Records();
    for (byte[] key : keys) {
      input.add(key, 0);
    }
    Entry entry = new Entry(handle.fetch(Wire.request("read", "keys", table, partition), input));
    SegmentNames names = new SegmentNames();
    List<Optional<Location>> locations = new ArrayList<>(keys.size());
    for (; entry.exists(); entry.next()) {
      locations.add(
          Optional.ofNullable(entry.has(Entry.HAS_DOC) ? new CopiedLocation(entry, names) : null));
    }
    return locations;
  }

  /** Returns the docs of a segment that hold their key, tombstones included. */
  public RoaringBitmap validDocs(String table, int partition, String segment) {
    return DocChanges.bitmapOf(handle.fetch(docs(table, partition, segment), null));
  }

  /** Returns the valid docs that are not tombstones. */
  public RoaringBitmap queryableDocs(String table, int partition, String segment) {
    return DocChanges.bitmapOf(
        handle.fetch(docs(table, partition, segment).add("queryable", true), null));
  }

  /** Returns the docs that a reload must supply: the valid ones, and those that a revert needs. */
  public RoaringBitmap docsToReload(String table, int partition, String segment) {
    return DocChanges.bitmapOf(
        handle.fetch(docs(table, partition, segment).add("toReload", true), null));
  }

  /** The answer to a read is in the member of that read's name. */
  JsonValue read(JsonObject request) {
    return handle.ask(request).get(request.get("read").asString());
  }

  static JsonObject docs(String table, int partition, String segment) {
    return Wire.request("read", "docs", table, partition).add("segment", Wire.required(segment));
  }
}
