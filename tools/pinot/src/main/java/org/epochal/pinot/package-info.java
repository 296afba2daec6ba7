/**
 * An upsert metadata manager for Apache Pinot. The store decides which row holds each key, and each
 * decision is mirrored into the bitmaps on Pinot's segments, which queries read. The store is
 * derived data: it can always be built again from the segments.
 *
 * <p>Pinot's distribution relocates Guava and Jackson, and its Maven jars do not. So nothing here
 * may name a class of theirs, not even as the type of a field that it reads.
 */
package org.epochal.pinot;
