package org.epochal;

/** The right to consume into one partition, until this is closed. */
public final class Permit extends Hold {
  Permit(Handle handle) {
    super(handle);
  }

  /** Marks the table as failed, and only then lets the next consumer ask for the permit. */
  public synchronized void offloadFailed(String segment, String error) {
    handle.ask(
        Wire.request("do", "offloadFailed")
            .add("segment", Wire.required(segment))
            .add("error", error));
  }
}
