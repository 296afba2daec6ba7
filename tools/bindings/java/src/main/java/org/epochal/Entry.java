package org.epochal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** A cursor over the packed entries that epochal/epochal.h lays out. */
final class Entry {
  static final int HEADER = 24;

  static final int REAL = 1;
  static final int TEXT = 2;
  static final int DELETED = 4;
  static final int HAS_DOC = 8;
  static final int OUTGOING = 16;
  static final int WON = 32;
  static final int DISPLACED = 64;
  static final int ADDED = 128;
  static final int TOMBSTONES = 256;

  /** The most bytes in a key, and in a string value. */
  static final int MAX_TEXT = 64 << 10;

  static final byte[] NO_TEXT = {};

  final ByteBuffer buffer;
  int at;

  Entry(ByteBuffer buffer) {
    this.buffer = buffer.order(ByteOrder.nativeOrder());
  }

  Entry(byte[] packed) {
    this(ByteBuffer.wrap(packed));
  }

  static int sizeOf(int name, int text) {
    return (HEADER + name + text + 7) & ~7;
  }

  static void checkLimits(byte[] key, byte[] text) {
    if (key.length > MAX_TEXT || text.length > MAX_TEXT) {
      String what = key.length > MAX_TEXT ? "a key" : "a value";
      throw new EpochalException(ErrorCode.LIMIT, what + " has more than " + MAX_TEXT + " bytes");
    }
  }

  /** Writes a record here, and stays. */
  void write(long bits, int flags, byte[] key, byte[] text) {
    buffer.putLong(at, bits).putInt(at + 8, 0).putInt(at + 12, flags);
    buffer.putInt(at + 16, key.length).putInt(at + 20, text.length);
    buffer.position(at + HEADER).put(key).put(text);
  }

  void addFlag(int flag) {
    buffer.putInt(at + 12, buffer.getInt(at + 12) | flag);
  }

  void setDoc(int doc) {
    addFlag(HAS_DOC);
    buffer.putInt(at + 8, doc);
  }

  boolean exists() {
    return at < buffer.limit();
  }

  void next() {
    at += sizeOf(nameSize(), textSize());
  }

  boolean has(int flag) {
    return (buffer.getInt(at + 12) & flag) != 0;
  }

  long bits() {
    return buffer.getLong(at);
  }

  int doc() {
    return buffer.getInt(at + 8);
  }

  int nameSize() {
    return buffer.getInt(at + 16);
  }

  byte[] name() {
    return bytes(at + HEADER, nameSize());
  }

  byte[] text() {
    return bytes(at + HEADER + nameSize(), textSize());
  }

  /** Returns a Long, a Double or a String. */
  Object value() {
    if (has(TEXT)) {
      return new String(text(), UTF_8);
    }
    return has(REAL) ? (Object) Double.longBitsToDouble(bits()) : (Object) bits();
  }

  byte[] bytes(int from, int size) {
    byte[] bytes = new byte[size];
    buffer.position(from).get(bytes);
    return bytes;
  }

  private int textSize() {
    return buffer.getInt(at + 20);
  }
}
