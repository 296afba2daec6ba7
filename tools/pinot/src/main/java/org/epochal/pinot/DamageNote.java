package org.epochal.pinot;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.epochal.EpochalException;
import org.epochal.ErrorCode;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the next start that a store is damaged. Opening one reads none of its keys, so it would
 * find the damage only when a row meets it again.
 */
final class DamageNote {
  private static final Logger LOG = LoggerFactory.getLogger(DamageNote.class);

  private final Path file;

  DamageNote(Path store) {
    file = store.resolve("damaged");
  }

  /** Does nothing unless the failure is damage. */
  void leaveFor(Throwable failure) {
    if (failure instanceof EpochalException
        && ((EpochalException) failure).error() == ErrorCode.DAMAGED) {
      try {
        Files.writeString(file, failure.getMessage() + "\n");
      } catch (IOException e) {
        LOG.warn("Delete the damaged store {} before the next start", file.getParent(), e);
      }
    }
  }

  boolean exists() {
    return Files.exists(file);
  }
}
