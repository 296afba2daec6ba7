package org.epochal;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** The C API, as native/jni.cc passes it on. Texts are UTF-8, and end with a NUL. */
final class Native {
  private static boolean loaded;

  private Native() {}

  /**
   * Loads the native library, unless that is done. It is no static initialiser, so that each
   * attempt reports its own cause.
   */
  static synchronized void load() {
    if (loaded) {
      return;
    }
    String platform =
        System.getProperty("os.name").toLowerCase(Locale.ROOT)
            + "-"
            + System.getProperty("os.arch");
    Path folder =
        Path.of(System.getProperty("epochal.tmpdir", System.getProperty("java.io.tmpdir")));
    try (InputStream library = Native.class.getResourceAsStream(platform + "/libepochal_jni.so")) {
      if (library == null) {
        throw new UnsatisfiedLinkError(
            "this jar has no native library for " + platform + "; build one on that platform");
      }
      loadCopy(library, folder);
    } catch (IOException e) {
      throw cannotLoad(folder, e);
    }
    loaded = true;
  }

  private static void loadCopy(InputStream library, Path folder) throws IOException {
    Path copy = Files.createTempFile(folder, "libepochal_jni", ".so");
    try {
      try (OutputStream out = Files.newOutputStream(copy)) {
        library.transferTo(out);
      }
      System.load(copy.toAbsolutePath().toString());
    } catch (UnsatisfiedLinkError e) {
      throw cannotLoad(folder, e);
    } finally {
      Files.delete(copy);
    }
  }

  private static UnsatisfiedLinkError cannotLoad(Path folder, Throwable cause) {
    UnsatisfiedLinkError error =
        new UnsatisfiedLinkError(
            "cannot load Epochal's native library through "
                + folder
                + ": "
                + cause
                + ". Use the release jar, and set -Depochal.tmpdir to a folder that is writable and"
                + " not mounted noexec");
    error.initCause(cause);
    return error;
  }

  /** Called by the native library. Returns the reply to the event. */
  static byte[] onEvent(long events, byte[] event) {
    return Events.deliver(events, event);
  }

  // These three return null if memory has run out.

  static native Reply open(byte[] path, byte[] options, long events);

  /** {@code input} is a direct buffer of at least {@code size} bytes, or null. */
  static native Reply call(long handle, byte[] request, ByteBuffer input, int size);

  static native Reply take(long handle, byte[] request);

  static native long address(ByteBuffer direct);

  /**
   * Adds the record of {@code size} bytes at {@code address}, or if {@code endOffset} is negative
   * finds the key there. The packed answer overwrites it, and the index is returned. On an error
   * its JSON overwrites it, and the result is -1 less the JSON's size.
   */
  static native long row(long handle, long address, int capacity, int size, long endOffset);

  static native void free(long handle);
}
