package org.epochal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a new store. */
abstract class WithStore {
  static final Duration LONG_ENOUGH = Duration.ofMinutes(1);

  @TempDir Path folder;
  Path path;
  Store store;

  @BeforeEach
  void openStore() {
    path = folder.resolve("meta");
    store = Store.open(path, new Options().createIfMissing());
  }

  @AfterEach
  void closeStore() {
    store.close();
  }

  void startTable(CreateTable table) {
    store.commit(table);
    store.commit(new StartConsuming("t", "s0"));
  }

  static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }

  static EpochalException assertFails(ErrorCode error, Runnable call) {
    EpochalException thrown = assertThrows(EpochalException.class, call::run);
    assertEquals(error, thrown.error(), thrown.getMessage());
    return thrown;
  }
}
