package org.epochal.pinot;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.StringWriter;
import java.nio.file.Path;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.Appender;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.apache.logging.log4j.core.config.LoggerConfig;
import org.apache.pinot.spi.utils.ConsumingSegmentConsistencyModeListener;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** For tests that script their own steps. */
abstract class WithTwins {
  @TempDir Path folder;
  Twins twins;

  void start(Kind kind) throws Exception {
    start(kind, "");
  }

  /** {@code upsert} has members for the table's upsertConfig, in single quotes. */
  void start(Kind kind, String upsert) throws Exception {
    twins =
        new Twins(
            kind,
            folder,
            config -> config.withObject("/upsertConfig").setAll(Kind.json("{%s}", upsert)));
  }

  @AfterEach
  void stop() {
    twins.close();
  }

  static void setMode(ConsumingSegmentConsistencyModeListener.Mode mode) {
    ConsumingSegmentConsistencyModeListener.getInstance().setMode(mode);
  }

  void assertVisible(String stock, String ours) {
    assertEquals(stock, String.join(" ", twins.stock.visible()), "Pinot's manager");
    assertEquals(ours, String.join(" ", twins.ours.visible()), "the plugin");
  }

  /** Returns what the plugin logs as warnings and errors during an action. */
  static String warningsOf(Machine.Check action) throws Exception {
    StringWriter text = new StringWriter();
    LoggerContext context = LoggerContext.getContext(false);
    LoggerConfig logger = new LoggerConfig("org.epochal", Level.WARN, false);
    Appender appender = WriterAppender.newBuilder().setName("text").setTarget(text).build();
    appender.start();
    logger.addAppender(appender, null, null);
    context.getConfiguration().addLogger("org.epochal", logger);
    context.updateLoggers();
    try {
      action.run();
    } finally {
      context.getConfiguration().removeLogger("org.epochal");
      context.updateLoggers();
    }
    return text.toString();
  }

  static void assertContains(String part, String text) {
    assertTrue(text.contains(part), text);
  }
}
