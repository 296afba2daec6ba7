package org.epochal.pinot;

import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.epochal.EpochalException;
import org.epochal.ErrorCode;
import org.epochal.Reason;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides what a failure of the store means for its table: a wait while the cause can pass, as with
 * a full disk, or else the end of all changes until the next start.
 */
final class StoreGuard {
  private static final Logger LOG = LoggerFactory.getLogger(StoreGuard.class);
  private static final long RETRY_MILLIS = 200;
  private static final int RETRIES_PER_WARNING = 300;

  /** The change that was asked for has not been made. */
  static final class Unavailable extends IllegalStateException {
    private static final long serialVersionUID = 1;

    private Unavailable(String message, Throwable cause) {
      super(message, cause);
    }
  }

  private final String table;
  private final Path directory;
  private final AtomicInteger waiting = new AtomicInteger();
  private final AtomicReference<Throwable> failure = new AtomicReference<>();
  private volatile boolean stopping;

  StoreGuard(String table, Path directory) {
    this.table = table;
    this.directory = directory;
  }

  /**
   * Runs a step under a lock until it succeeds, and waits without the lock. A step must be safe to
   * repeat after a refused commit.
   *
   * @throws Unavailable if the table has failed or is stopping, or the thread is interrupted
   */
  <T> T run(Object lock, Supplier<T> step) {
    for (int attempt = 0; ; attempt++) {
      if (!isRunning()) {
        throw fail(failure.get());
      }
      try {
        synchronized (lock) {
          return step.get();
        }
      } catch (EpochalException e) {
        if (!canPass(e)) {
          throw fail(e);
        }
        pause(attempt, e.getMessage());
      }
    }
  }

  static boolean canPass(EpochalException e) {
    return e.error() == ErrorCode.IO
        && e.reason() != Reason.STOPPED
        && e.reason() != Reason.INTERNAL;
  }

  /** Sleeps between two attempts, and now and then says why. */
  void pause(int attempt, String why) {
    if (attempt % RETRIES_PER_WARNING == 0) {
      LOG.warn("Table {} is waiting, and consumes nothing meanwhile: {}", table, why);
    }
    waiting.incrementAndGet();
    try {
      Thread.sleep(RETRY_MILLIS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new Unavailable("Table " + table + " was interrupted in a wait: " + why, e);
    } finally {
      waiting.decrementAndGet();
    }
    if (stopping) {
      throw new Unavailable("Table " + table + " was stopped in a wait: " + why, null);
    }
  }

  /** Ends all changes to the table, because the store and Pinot's bitmaps may no longer agree. */
  Unavailable fail(Throwable cause) {
    boolean first = failure.compareAndSet(null, cause);
    String message =
        "Table "
            + table
            + " takes no more rows or segments, because its store "
            + directory
            + " failed with: "
            + failure.get().getMessage()
            + ". Mend the cause and restart the server. If it fails again, take"
            + " metadataManagerClass out of the table's config first";
    if (first) {
      LOG.error(message, cause);
      new DamageNote(directory).leaveFor(cause);
    }
    return new Unavailable(message, failure.get());
  }

  void stop() {
    stopping = true;
  }

  boolean isRunning() {
    return failure.get() == null;
  }

  boolean isStopping() {
    return stopping;
  }

  boolean isWaiting() {
    return waiting.get() > 0;
  }
}
