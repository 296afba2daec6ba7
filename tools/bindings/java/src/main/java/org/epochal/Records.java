package org.epochal;

import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonArray;
import com.eclipsesource.json.JsonObject;
import java.nio.ByteBuffer;

/**
 * A batch of records, each a key and a comparison value of the table's type. It is kept in a direct
 * buffer, so {@link #clear} it and use it again where batches are frequent. An operation refers to
 * its batch, and does not copy it. One thread at a time may use it.
 */
public final class Records {
  /** Packed records take more room than stored ones, so this is well above any legal operation. */
  private static final int MAX_BYTES = 256 << 20;

  private Entry last = new Entry(ByteBuffer.allocateDirect(256));
  private int end;
  private int size;

  /** Makes an empty batch. */
  public Records() {}

  /** Adds a record to a batch of longs. */
  public Records add(byte[] key, long value) {
    return append(key, value, 0, Entry.NO_TEXT);
  }

  /** Adds a record to a batch of doubles. The value must be finite. */
  public Records add(byte[] key, double value) {
    return append(key, Double.doubleToRawLongBits(value), Entry.REAL, Entry.NO_TEXT);
  }

  /** Adds a record to a batch of strings, which are ordered by their UTF-8. */
  public Records add(byte[] key, String value) {
    return append(key, 0, Entry.TEXT, Wire.utf8(value));
  }

  /** Adds a record whose key is the UTF-8 of {@code key}. */
  public Records add(String key, long value) {
    return add(Wire.utf8(key), value);
  }

  /** Adds a record whose key is the UTF-8 of {@code key}. */
  public Records add(String key, double value) {
    return add(Wire.utf8(key), value);
  }

  /** Adds a record whose key is the UTF-8 of {@code key}. */
  public Records add(String key, String value) {
    return add(Wire.utf8(key), value);
  }

  /** Makes the record that was added last a tombstone. */
  public Records delete() {
    last().addFlag(Entry.DELETED);
    return this;
  }

  /** Gives the record that was added last its doc, so that a load can skip rows. */
  public Records doc(int doc) {
    last().setDoc(doc);
    return this;
  }

  /** Returns the number of records. */
  public int size() {
    return size;
  }

  /** Returns how many bytes the batch takes, which is more than it adds to an operation. */
  public int byteSize() {
    return end;
  }

  /** Empties the batch, and keeps its memory. */
  public void clear() {
    end = 0;
    size = 0;
  }

  /**
   * The limit is checked against this very buffer, even if another thread is misusing the batch.
   */
  ByteBuffer bytes() {
    return last.buffer.duplicate().position(0).limit(end);
  }

  /** A request can carry one packed batch. The others of an atomic travel in this form. */
  JsonArray toJson() {
    JsonArray records = Json.array();
    for (Entry entry = new Entry(bytes()); entry.exists(); entry.next()) {
      JsonObject record = Json.object().add("keyHex", hex(entry.name()));
      record.add("value", Wire.valueOf(entry.value()));
      if (entry.has(Entry.DELETED)) {
        record.add("delete", true);
      }
      records.add(entry.has(Entry.HAS_DOC) ? record.add("doc", entry.doc()) : record);
    }
    return records;
  }

  private Records append(byte[] key, long bits, int flags, byte[] text) {
    Entry.checkLimits(key, text);
    int needed = end + Entry.sizeOf(key.length, text.length);
    if (needed > MAX_BYTES) {
      throw new EpochalException(
          ErrorCode.LIMIT, "the batch is too large for one operation; send it in parts");
    }
    if (needed > last.buffer.capacity()) {
      last = new Entry(ByteBuffer.allocateDirect(Math.min(2 * needed, MAX_BYTES)).put(bytes()));
    }
    last.at = end;
    last.write(bits, flags, key, text);
    end = needed;
    size++;
    return this;
  }

  private Entry last() {
    if (size == 0) {
      throw new IllegalStateException("add a record first");
    }
    return last;
  }

  private static String hex(byte[] bytes) {
    StringBuilder hex = new StringBuilder();
    for (byte b : bytes) {
      hex.append(Character.forDigit((b >> 4) & 15, 16)).append(Character.forDigit(b & 15, 16));
    }
    return hex.toString();
  }
}
