package org.epochal;

import com.eclipsesource.json.JsonObject;
import java.util.List;

/** The result of a {@link CommitBatch}. */
public final class BatchCommitted extends Committed {
  BatchCommitted(JsonObject answer) {
    super(answer);
  }

  /** Returns the partitions whose refresh epoch was set. */
  public List<String> published() {
    return names("published");
  }

  /** Returns the batch's other partitions. */
  public List<String> skipped() {
    return names("skipped");
  }
}
