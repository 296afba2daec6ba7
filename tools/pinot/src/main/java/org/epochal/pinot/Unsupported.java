package org.epochal.pinot;

/** Says why Epochal does not serve a table. The message completes "because". */
final class Unsupported extends Exception {
  private static final long serialVersionUID = 1;

  Unsupported(String why) {
    super(why);
  }
}
