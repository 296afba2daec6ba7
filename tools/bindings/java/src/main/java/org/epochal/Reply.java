package org.epochal;

import com.eclipsesource.json.JsonObject;

/** A copy of the C API's result. The native library constructs it. */
final class Reply {
  final long handle;
  final byte[] packed;
  final byte[] changes;
  private final byte[] json;

  Reply(long handle, byte[] json, byte[] packed, byte[] changes) {
    this.handle = handle;
    this.json = json;
    this.packed = packed;
    this.changes = changes;
  }

  /** Returns the answer's JSON, or throws the error in it. */
  static JsonObject answerOf(Reply reply) {
    if (reply == null) {
      throw EpochalException.outOfMemory();
    }
    JsonObject answer = Wire.parse(reply.json);
    if (!answer.get("ok").asBoolean()) {
      throw EpochalException.of(answer);
    }
    return answer;
  }
}
