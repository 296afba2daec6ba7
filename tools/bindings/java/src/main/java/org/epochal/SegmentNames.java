package org.epochal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Turns the name in an entry into a String, and allocates only the first time that it meets one.
 */
final class SegmentNames {
  // An open-addressed table, at most half full.
  private ByteBuffer[] encoded = new ByteBuffer[16];
  private String[] names = new String[16];
  private int count;

  String of(Entry entry) {
    int from = entry.at + Entry.HEADER;
    int size = entry.nameSize();
    int slot = slotOf(entry.buffer, from, size);
    if (names[slot] != null) {
      return names[slot];
    }
    byte[] bytes = entry.name();
    String name = new String(bytes, UTF_8);
    encoded[slot] = ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
    names[slot] = name;
    if (++count * 2 > names.length) {
      grow();
    }
    return name;
  }

  private int slotOf(ByteBuffer bytes, int from, int size) {
    long hash = size;
    for (int at = 0; at < size; at += Long.BYTES) {
      hash = (Long.rotateLeft(hash, 32) ^ word(bytes, from, at, size)) * 0x9E3779B97F4A7C15L;
    }
    int slot = (int) (hash >>> Long.numberOfLeadingZeros(names.length - 1));
    while (names[slot] != null && !matches(encoded[slot], bytes, from, size)) {
      slot = (slot + 1) & (names.length - 1);
    }
    return slot;
  }

  private static boolean matches(ByteBuffer known, ByteBuffer bytes, int from, int size) {
    boolean same = known.capacity() == size;
    for (int at = 0; same && at < size; at += Long.BYTES) {
      same = word(known, 0, at, size) == word(bytes, from, at, size);
    }
    return same;
  }

  /** The last word of a name overlaps the one before it, so that no byte beyond it is read. */
  private static long word(ByteBuffer bytes, int from, int at, int size) {
    if (size >= Long.BYTES) {
      return bytes.getLong(from + Math.min(at, size - Long.BYTES));
    }
    long word = 0;
    for (int i = 0; i < size; i++) {
      word = (word << 8) | Byte.toUnsignedLong(bytes.get(from + i));
    }
    return word;
  }

  private void grow() {
    ByteBuffer[] oldEncoded = encoded;
    String[] oldNames = names;
    encoded = new ByteBuffer[oldNames.length * 2];
    names = new String[oldNames.length * 2];
    for (int i = 0; i < oldNames.length; i++) {
      if (oldNames[i] != null) {
        int slot = slotOf(oldEncoded[i], 0, oldEncoded[i].capacity());
        encoded[slot] = oldEncoded[i];
        names[slot] = oldNames[i];
      }
    }
  }
}
