package org.epochal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;

class RowWriterTest extends WithStore {
  @Test
  void rowsAreAnsweredAtOnceAndDurableLater() throws Exception {
    startTable(new CreateTable("t"));
    try (RowWriter rows = store.provisional().openRowWriter("t", 0, "s0")) {
      assertNull(rows.find(bytes("a")));
      assertEquals("doc 0 won", rows.add(bytes("a"), 5, true).toString());
      assertEquals("doc 1 lost", rows.endingAt(20).add(bytes("a"), 4, false).toString());
      assertEquals(
          "doc 2 won against doc 0 of s0, deleted at 5", rows.add(bytes("a"), 5, false).toString());
      assertEquals("doc 2 of s0, at 5", rows.find(bytes("a")).toString());
      assertFails(ErrorCode.STALE, () -> rows.endingAt(20).add(bytes("a"), 9, false));
      assertFails(ErrorCode.INVALID, () -> rows.add(bytes("a"), "text", false));
      store.whenDurable(rows.index()).get();
      assertEquals(5, store.metrics().durableIndex());
      assertEquals(OptionalLong.of(21), store.resumeOffset("t", 0));
    }
  }

  @Test
  void theLargestRowFits() {
    startTable(new CreateTable("t").comparisonType(ComparisonType.STRING));
    byte[] key = new byte[64 << 10];
    String value = "v".repeat(64 << 10);
    try (RowWriter rows = store.provisional().openRowWriter("t", 0, "s0")) {
      rows.add(key, value, false);
      assertEquals(value, rows.add(key, "w", false).displaced().value());
      assertFails(ErrorCode.LIMIT, () -> rows.add(key, value + "v", false));
      assertFails(ErrorCode.LIMIT, () -> rows.find(new byte[key.length + 1]));
    }
  }

  @Test
  void rowsAllocateNothingAndNameTheRightSegment() {
    startTable(new CreateTable("t"));
    int count = 300;
    String[] names = new String[count];
    byte[][] keys = new byte[count][];
    for (int i = 0; i < count; i++) {
      names[i] = "x".repeat(i % 20) + "-" + i;
      keys[i] = bytes("key " + i);
      store.provisional().commit(new AddSegment("t", names[i], new Records().add(keys[i], 0)));
    }
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long thread = Thread.currentThread().getId();
    try (RowWriter rows = store.provisional().openRowWriter("t", 0, "s0")) {
      for (int i = 0; i < count; i++) {
        assertEquals(names[i], rows.find(keys[i]).segment());
      }
      int total = 100_000;
      long before = threads.getThreadAllocatedBytes(thread);
      for (int i = 0; i < total; i++) {
        String displaced = rows.add(keys[i % count], i, false).displaced().segment();
        assertEquals(i < count ? names[i] : "s0", displaced);
      }
      long allocated = threads.getThreadAllocatedBytes(thread) - before;
      assertTrue(allocated < total, allocated + " bytes for " + total + " rows");
    }
  }
}
