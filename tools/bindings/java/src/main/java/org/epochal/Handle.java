package org.epochal;

import com.eclipsesource.json.JsonObject;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A handle of the C API. It counts the calls that are using it, and the last to leave after {@link
 * #close} frees it. So any thread may close it at any time.
 */
final class Handle {
  private static final int CLOSED = Integer.MIN_VALUE;

  /** What the store answered when it made the handle. */
  final JsonObject answer;

  private final long pointer;
  private final String what;
  private final AtomicInteger users = new AtomicInteger(); // Plus CLOSED, once it is.

  Handle(Reply reply, String what) {
    this.answer = Reply.answerOf(reply);
    this.pointer = reply.handle;
    this.what = what;
  }

  static Handle open(Path path, JsonObject options, Events events, String what) {
    Native.load();
    byte[] where = Wire.terminated(path.toAbsolutePath());
    return new Handle(Native.open(where, Wire.terminated(options), events.id), what);
  }

  JsonObject ask(JsonObject request) {
    return Reply.answerOf(call(request, null));
  }

  /** The caller must check the reply with {@link Reply#answerOf}. */
  Reply call(JsonObject request, Records input) {
    byte[] text = Wire.terminated(request);
    ByteBuffer bytes = input == null ? null : input.bytes();
    enter();
    try {
      return Native.call(pointer, text, bytes, bytes == null ? 0 : bytes.limit());
    } finally {
      leave();
    }
  }

  /** Returns the packed part of the answer. */
  byte[] fetch(JsonObject request, Records input) {
    Reply reply = call(request, input);
    Reply.answerOf(reply);
    return reply.packed;
  }

  Handle take(JsonObject request, String what) {
    byte[] text = Wire.terminated(request);
    enter();
    try {
      return new Handle(Native.take(pointer, text), what);
    } finally {
      leave();
    }
  }

  /** For a caller that holds a lock which also guards {@link #close}. */
  long pointer() {
    if (users.get() < 0) {
      throw closed();
    }
    return pointer;
  }

  void close() {
    if (users.getAndUpdate(count -> count | CLOSED) == 0) {
      Native.free(pointer);
    }
  }

  private void enter() {
    if (users.getAndUpdate(count -> count < 0 ? count : count + 1) < 0) {
      throw closed();
    }
  }

  private void leave() {
    if (users.decrementAndGet() == CLOSED) {
      Native.free(pointer);
    }
  }

  private IllegalStateException closed() {
    return new IllegalStateException("the " + what + " is closed");
  }
}
