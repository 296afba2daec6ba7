package org.epochal;

import com.eclipsesource.json.JsonValue;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** A materialized view. */
public final class ViewInfo extends Info {
  ViewInfo(JsonValue json) {
    super(json);
  }

  /** One partition of a view. */
  public static final class Partition extends Info {
    private Partition(JsonValue json) {
      super(json);
    }

    /** Returns the epoch that its rows were built for. */
    public long refreshEpoch() {
      return number("refreshEpoch");
    }

    /** Returns the epoch that they should have. */
    public long latestEpoch() {
      return number("latestEpoch");
    }

    /** Returns whether it must be rebuilt. */
    public boolean dirty() {
      return flag("dirty");
    }

    /** Returns whether it and all that it is built on can be caught up without a rebuild. */
    public boolean usable() {
      return flag("usable");
    }

    /** Returns the partitions that it reads, by base table. */
    public Map<String, List<String>> sources() {
      return Wire.mapOf(json.get("sources"), Wire::namesOf);
    }

    /** Returns why it is dirty, if the store knows. */
    public Optional<String> cause() {
      return maybe("cause").map(cause -> cause.asObject().get("reason").asString());
    }
  }

  /** A refresh that has ended. */
  public static final class PastTask extends Info {
    private PastTask(JsonValue json) {
      super(json);
    }

    /** Returns the name that the host gave it. */
    public String id() {
      return text("id");
    }

    /** Returns how it ended. */
    public TaskStatus status() {
      return Wire.constantOf(TaskStatus.values(), text("status"));
    }

    /** Returns the host's time for its start. */
    public OptionalLong startedAt() {
      return maybeNumber("startedAt");
    }

    /** Returns the host's time for its end. */
    public OptionalLong finishedAt() {
      return maybeNumber("finishedAt");
    }

    /** Returns the error that was recorded with it. */
    public Optional<String> error() {
      return maybe("error").map(JsonValue::asString);
    }
  }

  /** Returns whether it is maintained incrementally. */
  public boolean ivm() {
    return flag("ivm");
  }

  /** Returns why the whole view is invalid, unless it is in its normal state. */
  public Optional<String> invalidBecause() {
    return text("state").equals("normal")
        ? Optional.empty()
        : Optional.of(maybe("detail").map(JsonValue::asString).orElse(""));
  }

  /** Returns the tables and views that it reads. */
  public List<String> baseTables() {
    return names("baseTables");
  }

  /** Returns the base tables whose changes it ignores. */
  public List<String> excludedTables() {
    return names("excludedTables");
  }

  /** Returns the host's own metadata. */
  public Map<String, String> attributes() {
    return texts("attributes");
  }

  /** Returns its partitions, by name. */
  public Map<String, Partition> partitions() {
    return Wire.mapOf(json.get("partitions"), Partition::new);
  }

  /** Returns the refreshes that it remembers. */
  public List<PastTask> tasks() {
    return Wire.listOf(json.get("tasks"), PastTask::new);
  }

  /** Returns the task of the refresh that is running. */
  public Optional<String> runningTask() {
    return maybe("refresh").map(refresh -> refresh.asObject().get("task").asString());
  }
}
