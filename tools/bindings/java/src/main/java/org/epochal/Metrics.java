package org.epochal;

import com.eclipsesource.json.JsonValue;

/** An open store in figures. Counts start when it is opened. */
public final class Metrics extends Info {
  Metrics(JsonValue json) {
    super(json);
  }

  /** Returns the index of the last commit, provisional ones included. */
  public long appliedIndex() {
    return number("appliedIndex");
  }

  /** Returns the last index that a crash would keep. */
  public long durableIndex() {
    return number("durableIndex");
  }

  /** Returns the index from which a restart would replay. */
  public long imageIndex() {
    return number("imageIndex");
  }

  /** Returns how many bytes wait for the disk. */
  public long queuedBytes() {
    return number("queuedBytes");
  }

  /** Returns how many checkpoints have failed. */
  public long failedCheckpoints() {
    return number("failedCheckpoints");
  }

  /** Returns the native memory that keys take. */
  public long keyBytes() {
    return number("keyBytes");
  }

  /** Returns the bytes of keys that are mapped from an image below level 4. */
  public long mappedBytes() {
    return number("mappedBytes");
  }

  /** Returns the native memory that the bitmaps of valid docs take. */
  public long docBytes() {
    return number("docBytes");
  }

  /** Returns the memory budget that the stores of this process share, or 0 below level 4. */
  public long budgetBytes() {
    return number("budgetBytes");
  }

  /** Returns how much of that budget they have taken. */
  public long budgetUsedBytes() {
    return number("budgetUsedBytes");
  }

  /** Returns the size of the journal on disk. */
  public long journalBytes() {
    return number("journalBytes");
  }

  /** Returns the size of the images on disk. */
  public long imageBytes() {
    return number("imageBytes");
  }

  /** Returns the size of the runs on disk, which hold the keys of a large store. */
  public long runBytes() {
    return number("runBytes");
  }

  /** Returns what the next step of merging runs will read, or 0 if none is due. */
  public long mergeDueBytes() {
    return number("mergeDueBytes");
  }
}
