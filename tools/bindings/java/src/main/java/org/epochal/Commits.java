package org.epochal;

import com.eclipsesource.json.JsonObject;
import java.time.Duration;
import java.util.Collection;

/** What a {@link Store} and its {@link Provisional} side both do, each with its own durability. */
public abstract class Commits extends Reads {
  private static final CommitOptions PLAIN = new CommitOptions();

  Commits(Handle handle) {
    super(handle);
  }

  /** Commits an operation, and returns its result. */
  public <R extends Committed> R commit(Operation<R> operation) {
    return commit(operation, PLAIN);
  }

  /** Commits an operation on a condition, or with more in its result. */
  public <R extends Committed> R commit(Operation<R> operation, CommitOptions options) {
    return operation.commit(handle, options);
  }

  /** Takes the segments of some tables at one index. They stay as they are until it is closed. */
  public Query admitQuery(Collection<String> tables, Duration timeout) {
    JsonObject request = Wire.request("take", "query").add("tables", Wire.valueOf(tables));
    return new Query(handle.take(request.add("timeoutMs", Wire.millis(timeout)), "query"));
  }

  /** Takes the whole state at one index. Until it is closed, pages of keys are copied on change. */
  public Snapshot snapshot() {
    return new Snapshot(handle.take(Wire.request("take", "snapshot"), "snapshot"), null);
  }
}
