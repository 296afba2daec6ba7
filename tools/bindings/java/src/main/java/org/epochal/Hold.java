package org.epochal;

/** Something that the store does, or holds back, until this is closed. */
public class Hold implements AutoCloseable {
  final Handle handle;

  Hold(Handle handle) {
    this.handle = handle;
  }

  @Override
  public void close() {
    handle.close();
  }
}
