package org.epochal.pinot;

import java.util.HashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * Translates the store's docs of a consuming segment into Pinot's. They part only when a row fails.
 * If Pinot cannot index a row that the store took, it uses that doc again. With a view it indexes
 * first, so a row that never reached the store leaves a gap.
 */
final class DocMap {
  /** Stands for a row that the store took, and Pinot then failed to index. */
  static final int LOST = -1;

  /** From each of these docs of the store on, what to add to get Pinot's. */
  private final NavigableMap<Integer, Integer> shifts = new TreeMap<>();

  private final Set<Integer> lost = new HashSet<>();
  private int lastStored = -1;
  private int lastPinot = -1;

  /**
   * Call it first for each row. Returns whether Pinot has lost the row that had this doc before.
   */
  boolean reuses(int pinotDoc) {
    return pinotDoc == lastPinot && lost.add(lastStored);
  }

  void add(int storedDoc, int pinotDoc) {
    if (pinotDoc - storedDoc != lastPinot - lastStored) {
      shifts.put(storedDoc, pinotDoc - storedDoc);
    }
    lastStored = storedDoc;
    lastPinot = pinotDoc;
  }

  int toPinot(int storedDoc) {
    if (shifts.isEmpty() && lost.isEmpty()) {
      return storedDoc;
    }
    if (lost.contains(storedDoc)) {
      return LOST;
    }
    Map.Entry<Integer, Integer> shift = shifts.floorEntry(storedDoc);
    return shift == null ? storedDoc : storedDoc + shift.getValue();
  }
}
