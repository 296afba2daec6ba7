package org.epochal;

import com.eclipsesource.json.JsonObject;
import com.eclipsesource.json.JsonValue;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;

/** A running refresh of one view. Closing it before {@link #finish} cancels it. */
public final class Refresh implements AutoCloseable {
  /**
   * The host's part in a refresh. Each step runs on the thread that called the refresh, and what it
   * throws is thrown from that call.
   */
  public interface Steps {
    /** Returns all partitions that the view should have, each with its sources by base table. */
    Map<String, Map<String, List<String>>> list();

    /** Deletes the rows of partitions that the view is about to lose. */
    void drop(List<String> partitions);

    /** Reads these sources of these partitions, and no others. */
    void read(Map<String, Map<String, List<String>>> partitions);

    /** Commits the view's rows for the partitions that were read. */
    void write(List<String> partitions);
  }

  /** The call that this thread has inside the store, for the events that it causes. */
  private static final ThreadLocal<Call> CALL = new ThreadLocal<>();

  private static final class Call {
    final Steps steps;
    Throwable thrown;

    Call(Steps steps) {
      this.steps = steps;
    }
  }

  private final Steps steps;
  private final Handle handle;

  Refresh(Handle store, BeginRefresh begin, Steps steps, Duration timeout) {
    this.steps = Objects.requireNonNull(steps, "steps");
    JsonObject request = Wire.request("take", "refresh").add("operation", begin.toJson());
    request.add("drops", true).add("timeoutMs", Wire.millis(timeout));
    this.handle = withSteps(() -> store.take(request, "refresh"));
  }

  /** Returns which partitions to rebuild, and which to catch up. */
  public RefreshPlanned plan() {
    return new RefreshPlanned(handle.answer);
  }

  /** Reads and writes a batch of the partitions to rebuild, and then commits it. */
  public BatchCommitted rebuild(Collection<String> partitions) {
    return new BatchCommitted(run("rebuild", partitions));
  }

  /** Reads and writes a batch of the partitions to catch up. */
  public void catchUp(Collection<String> partitions) {
    run("catchUp", partitions);
  }

  /** Ends the refresh as a success. */
  public RefreshFinished finish() {
    return new RefreshFinished(handle.ask(Wire.request("do", "finish")));
  }

  /** Ends the refresh, and records how and when. {@code error} may be null. */
  public RefreshFinished finish(TaskStatus status, String error, long finishedAt) {
    JsonObject request = Wire.request("do", "finish").add("status", Wire.nameOf(status));
    return new RefreshFinished(
        handle.ask(request.add("error", error).add("finishedAt", finishedAt)));
  }

  @Override
  public void close() {
    handle.close();
  }

  private JsonObject run(String name, Collection<String> partitions) {
    return withSteps(
        () -> handle.ask(Wire.request("do", name).add("partitions", Wire.valueOf(partitions))));
  }

  private <T> T withSteps(Supplier<T> request) {
    Call outer = CALL.get();
    Call call = new Call(steps);
    CALL.set(call);
    try {
      return request.get();
    } catch (EpochalException e) {
      if (call.thrown instanceof Error) {
        throw (Error) call.thrown;
      }
      throw call.thrown == null ? e : (RuntimeException) call.thrown;
    } finally {
      CALL.set(outer);
    }
  }

  /** Runs the step that an event asks for, and returns the reply. */
  static String runStep(JsonObject event) {
    Call call = CALL.get();
    JsonValue partitions = event.get("partitions");
    try {
      switch (event.get("event").asString()) {
        case "list":
          return new SyncPartitions(event.get("mv").asString(), call.steps.list()).toString();
        case "drop":
          call.steps.drop(Wire.namesOf(partitions));
          return "";
        case "read":
          call.steps.read(Wire.mapOf(partitions, sources -> Wire.mapOf(sources, Wire::namesOf)));
          return "";
        default:
          call.steps.write(Wire.namesOf(partitions));
          return "";
      }
    } catch (RuntimeException | Error e) {
      call.thrown = e;
      throw e;
    }
  }
}
