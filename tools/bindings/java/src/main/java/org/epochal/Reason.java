package org.epochal;

/** What lies behind an {@link ErrorCode#IO}, and so what to do about it. */
public enum Reason {
  /** The error is another one. */
  NONE,
  /** A device has failed. Try again later. */
  OTHER,
  /** No room or quota is left. Make room, and try again. */
  DISK_FULL,
  /** A file would pass the size limit of the process or the file system. Raise it. */
  FILE_SIZE_LIMIT,
  /** The store serves nothing more. Close it, and open it again. */
  STOPPED,
  /** This replica is not the writer. */
  FOLLOWER,
  /** Another writer holds the store. */
  LOCKED,
  /** No native memory could be had. Try again later. */
  OUT_OF_MEMORY,
  /** No file descriptor or thread could be had. Try again later. */
  OUT_OF_RESOURCES,
  /** Permissions, or a read-only file system. */
  DENIED,
  /** A writer has lost touch with etcd. */
  LEASE_EXPIRED,
  /** A bug in Epochal. Please report the message. */
  INTERNAL
}
