package org.epochal;

/** Why a call failed. Only after {@link #UNKNOWN} can its operation have been applied. */
public enum ErrorCode {
  /** The request is malformed. */
  INVALID,
  /** The request is past a limit. */
  LIMIT,
  /** It needs a higher store level. */
  LEVEL,
  /** A name is unknown. */
  NOT_FOUND,
  /** A name is taken. */
  EXISTS,
  /** It was applied already, or is superseded. */
  STALE,
  /** It is not allowed in the present state. */
  REFUSED,
  /** The table has had an offload failure. */
  TABLE_FAILED,
  /** The store could not do it. The {@link Reason} says why. */
  IO,
  /** The write failed midway. Open the store again, and see whether it is there. */
  UNKNOWN,
  /** A file of the store is damaged. */
  DAMAGED,
  /** A newer release has written the store. */
  TOO_NEW,
  /** A wait passed its timeout. */
  TIMEOUT
}
