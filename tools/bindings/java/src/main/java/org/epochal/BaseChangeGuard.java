package org.epochal;

/** A committed change to base tables, which no refresh reads until this is closed. */
public final class BaseChangeGuard extends Hold {
  BaseChangeGuard(Handle handle) {
    super(handle);
  }

  /** Returns the change's index, and all that its {@link BaseChange}s raised or invalidated. */
  public BaseChanged result() {
    return new BaseChanged(handle.answer);
  }
}
