package org.epochal;

import com.eclipsesource.json.JsonObject;

/** The result of an {@link AddRecords}. */
public final class RecordsAdded extends Committed {
  RecordsAdded(JsonObject answer) {
    super(answer);
  }

  /** Returns how many records lost to the row that holds their key. */
  public long outOfOrder() {
    return number("outOfOrder");
  }
}
