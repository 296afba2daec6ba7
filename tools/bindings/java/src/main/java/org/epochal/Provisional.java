package org.epochal;

import com.eclipsesource.json.JsonObject;

/**
 * A store without the waits for the disk. A crash takes back its newest commits, and leaves all up
 * to some index. So tell nobody outside the process of a commit before {@link Store#awaitDurable}.
 * It is closed with its store.
 */
public final class Provisional extends Commits {
  Provisional(Handle handle) {
    super(handle);
  }

  /** Opens a writer for the rows of a consuming segment. */
  public RowWriter openRowWriter(String table, int partition, String segment) {
    JsonObject request = Wire.request("take", "rows", table, partition);
    return new RowWriter(handle.take(request.add("segment", Wire.required(segment)), "row writer"));
  }
}
