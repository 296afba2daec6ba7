/**
 * Epochal for Java: a journaled store of view epochs and upsert keys. Start at {@link
 * org.epochal.Store}.
 *
 * <p>Each subclass of {@link org.epochal.Operation} is generated from the schema. Its constructor
 * takes the required members, and each other member has a setter. The manual's pages on views and
 * on upsert tables give the rules.
 *
 * <p>A call that the store refuses throws {@link org.epochal.EpochalException}. A call on an object
 * that has been closed throws {@link IllegalStateException}. The garbage collector closes nothing.
 * An interrupt does not end a wait inside the store, so calls that wait for others take a timeout.
 * The store's messages go to the SLF4J logger {@code org.epochal}.
 */
package org.epochal;
