package org.epochal;

import java.nio.ByteBuffer;

/**
 * Looks up and adds rows one at a time, in one consuming segment. Each add is a provisional commit.
 * Where values are numbers, no call allocates for a row: what it returns is overwritten by the next
 * call. So give each partition's thread a writer of its own.
 */
public final class RowWriter implements AutoCloseable {
  /** Holds the largest record, and so any answer too. */
  private static final int CAPACITY = Entry.sizeOf(Entry.MAX_TEXT, Entry.MAX_TEXT);

  private static final long FIND = -1;

  private final Handle handle;
  private final ByteBuffer buffer = ByteBuffer.allocateDirect(CAPACITY);
  private final long address = Native.address(buffer);
  private final Entry first = new Entry(buffer);
  private final Entry second = new Entry(buffer);
  private final SegmentNames names = new SegmentNames();
  private final Location found = new PackedLocation(first, names);
  private final Location displaced = new PackedLocation(second, names);
  private final Outcome outcome = new Outcome();
  private long endOffset;
  private long index;

  RowWriter(Handle handle) {
    this.handle = handle;
    second.at = Entry.HEADER;
  }

  /** Returns where the key is in the provisional state, or null. */
  public synchronized Location find(byte[] key) {
    Entry.checkLimits(key, Entry.NO_TEXT);
    buffer.position(0).put(key);
    send(key.length, FIND);
    return first.has(Entry.HAS_DOC) ? found : null;
  }

  /** Adds a row to a table of longs. A query may see its doc at once, so store the row first. */
  public Outcome add(byte[] key, long value, boolean delete) {
    return commit(key, value, 0, Entry.NO_TEXT, delete);
  }

  /** Adds a row to a table of doubles. */
  public Outcome add(byte[] key, double value, boolean delete) {
    return commit(key, Double.doubleToRawLongBits(value), Entry.REAL, Entry.NO_TEXT, delete);
  }

  /** Adds a row to a table of strings. */
  public Outcome add(byte[] key, String value, boolean delete) {
    return commit(key, 0, Entry.TEXT, Wire.utf8(value), delete);
  }

  /**
   * Says where the stream stands after the next row. By default that is one further than before.
   */
  public synchronized RowWriter endingAt(long offset) {
    if (offset <= 0) {
      throw new EpochalException(
          ErrorCode.INVALID, "a row ends at an offset above 0, not " + offset);
    }
    endOffset = offset;
    return this;
  }

  /** Returns the index of the last row that was added, for {@link Store#awaitDurable}. */
  public synchronized long index() {
    return index;
  }

  @Override
  public synchronized void close() {
    handle.close();
  }

  private synchronized Outcome commit(
      byte[] key, long bits, int type, byte[] text, boolean delete) {
    long end = endOffset;
    endOffset = 0;
    Entry.checkLimits(key, text);
    first.write(bits, delete ? type | Entry.DELETED : type, key, text);
    index = send(Entry.sizeOf(key.length, text.length), end);
    outcome.reread(first, displaced);
    return outcome;
  }

  private long send(int size, long end) {
    long answer = Native.row(handle.pointer(), address, CAPACITY, size, end);
    if (answer >= 0) {
      return answer;
    }
    throw answer == -1
        ? EpochalException.outOfMemory()
        : EpochalException.of(Wire.parse(first.bytes(0, (int) (-1 - answer))));
  }
}
