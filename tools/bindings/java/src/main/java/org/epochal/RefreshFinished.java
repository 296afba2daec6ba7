package org.epochal;

import com.eclipsesource.json.JsonObject;

/** The result of a {@link FinishRefresh}. */
public final class RefreshFinished extends Committed {
  RefreshFinished(JsonObject answer) {
    super(answer);
  }

  /** Returns how many partitions the refresh has rebuilt. */
  public long rebuiltPartitions() {
    return number("rebuiltPartitions");
  }
}
