package org.epochal;

import com.eclipsesource.json.JsonObject;

/** The store has refused a call, or could not carry it out. */
public final class EpochalException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final ErrorCode error;
  private final Reason reason;

  EpochalException(ErrorCode error, String message) {
    this(error, Reason.NONE, message);
  }

  private EpochalException(ErrorCode error, Reason reason, String message) {
    super(message);
    this.error = error;
    this.reason = reason;
  }

  static EpochalException of(JsonObject answer) {
    return new EpochalException(
        Wire.constantOf(ErrorCode.values(), answer.get("error").asString()),
        Wire.constantOf(Reason.values(), answer.getString("reason", "none")),
        answer.get("message").asString());
  }

  static EpochalException outOfMemory() {
    return new EpochalException(ErrorCode.IO, Reason.OUT_OF_MEMORY, "out of memory");
  }

  /** Returns the kind of failure, which says whether anything was applied. */
  public ErrorCode error() {
    return error;
  }

  /** Returns the cause of an {@link ErrorCode#IO}, and {@link Reason#NONE} for other errors. */
  public Reason reason() {
    return reason;
  }
}
