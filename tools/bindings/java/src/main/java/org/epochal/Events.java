package org.epochal;

import com.eclipsesource.json.JsonObject;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Receives one store's events. The native library knows it only by a number, so an event that comes
 * late finds nothing instead of a dangling reference.
 */
final class Events {
  private static final Logger LOG = LoggerFactory.getLogger("org.epochal");
  private static final AtomicLong LAST_ID = new AtomicLong();
  private static final Map<Long, Events> OPEN = new ConcurrentHashMap<>();
  private static final ThreadLocal<Boolean> DELIVERING = new ThreadLocal<>();

  final long id = LAST_ID.incrementAndGet();
  private final String store;

  // Guarded by this. The key is the event's name, table and index.
  private final Map<String, CompletableFuture<Void>> awaited = new HashMap<>();

  Events(Path store) {
    this.store = store.toString();
    OPEN.put(id, this);
  }

  /** Closing a store waits for its events, so it cannot be done from one. */
  static void checkOutside() {
    if (DELIVERING.get() != null) {
      throw new IllegalStateException("a store cannot be closed by its logger or a refresh's step");
    }
  }

  static byte[] deliver(long id, byte[] json) {
    Events events = OPEN.get(id);
    Boolean outer = DELIVERING.get();
    DELIVERING.set(true);
    try {
      return events == null ? null : Wire.terminated(events.handle(Wire.parse(json)));
    } finally {
      DELIVERING.set(outer);
    }
  }

  /** Sends {@code request}, which asks for an event, and returns the future of that. */
  CompletableFuture<Void> await(String event, Handle handle, JsonObject request) {
    String key = keyOf(event, request);
    CompletableFuture<Void> future;
    synchronized (this) {
      future = awaited.computeIfAbsent(key, unused -> new CompletableFuture<>());
    }
    try {
      handle.ask(request);
    } catch (RuntimeException e) {
      complete(key, e);
      throw e;
    }
    return future.copy();
  }

  /** Fails whatever is still awaited. */
  synchronized void end() {
    OPEN.remove(id);
    for (String key : List.copyOf(awaited.keySet())) {
      complete(key, new IllegalStateException("the store is closed"));
    }
  }

  private String handle(JsonObject event) {
    String name = event.get("event").asString();
    switch (name) {
      case "log":
        log(event.get("severity").asString(), event.get("message").asString());
        return "";
      case "durable":
      case "unreferenced":
        complete(
            keyOf(name, event), event.getBoolean("ok", true) ? null : EpochalException.of(event));
        return "";
      default:
        return Refresh.runStep(event);
    }
  }

  private void log(String severity, String message) {
    if (severity.equals("error")) {
      LOG.error("{}: {}", store, message);
    } else if (severity.equals("warning")) {
      LOG.warn("{}: {}", store, message);
    } else {
      LOG.info("{}: {}", store, message);
    }
  }

  /** Dependent stages run in the common pool, so that they cannot hold up the store's threads. */
  private synchronized void complete(String key, RuntimeException failure) {
    CompletableFuture<Void> future = awaited.remove(key);
    if (future != null) {
      future
          .defaultExecutor()
          .execute(
              () -> {
                if (failure == null) {
                  future.complete(null);
                } else {
                  future.completeExceptionally(failure);
                }
              });
    }
  }

  private static String keyOf(String event, JsonObject members) {
    return event + " " + members.get("index") + " " + members.get("table");
  }
}
