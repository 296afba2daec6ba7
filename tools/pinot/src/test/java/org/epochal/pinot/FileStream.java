package org.epochal.pinot;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.commons.io.FileUtils;
import org.apache.pinot.spi.data.readers.GenericRow;
import org.apache.pinot.spi.stream.BytesStreamMessage;
import org.apache.pinot.spi.stream.LongMsgOffset;
import org.apache.pinot.spi.stream.MessageBatch;
import org.apache.pinot.spi.stream.OffsetCriteria;
import org.apache.pinot.spi.stream.PartitionGroupConsumer;
import org.apache.pinot.spi.stream.PartitionGroupConsumptionStatus;
import org.apache.pinot.spi.stream.StreamConsumerFactory;
import org.apache.pinot.spi.stream.StreamMessage;
import org.apache.pinot.spi.stream.StreamMessageDecoder;
import org.apache.pinot.spi.stream.StreamMessageMetadata;
import org.apache.pinot.spi.stream.StreamMetadataProvider;
import org.apache.pinot.spi.stream.StreamPartitionMsgOffset;
import org.apache.pinot.spi.utils.JsonUtils;

/**
 * A stream for Pinot. A topic is a folder, with a file of JSON lines for each of two partitions.
 */
public final class FileStream extends StreamConsumerFactory {
  static final int PARTITIONS = 2;

  static ObjectNode config(Path topic) {
    return Kind.json(
        "{'streamType':'file','stream.file.topic.name':'%s','stream.file.folder':'%s','stream.file.consumer.factory.class.name':'%s','stream.file.decoder.class.name':'%s','stream.file.consumer.prop.auto.offset.reset':'smallest'}",
        topic.getFileName(), topic, FileStream.class.getName(), Decoder.class.getName());
  }

  static void append(Path topic, int partition, List<String> lines) throws IOException {
    Files.write(
        Files.createDirectories(topic).resolve("p" + partition),
        lines,
        StandardOpenOption.CREATE,
        StandardOpenOption.APPEND);
  }

  private Path file(int partition) {
    return Path.of(_streamConfig.getStreamConfigsMap().get("stream.file.folder"), "p" + partition);
  }

  @Override
  public StreamMetadataProvider createPartitionMetadataProvider(String client, int partition) {
    return new StreamMetadataProvider() {
      @Override
      public int fetchPartitionCount(long timeoutMillis) {
        return PARTITIONS;
      }

      @Override
      public StreamPartitionMsgOffset fetchStreamPartitionOffset(
          OffsetCriteria criteria, long timeoutMillis) {
        return new LongMsgOffset(criteria.isSmallest() ? 0 : file(partition).toFile().length());
      }

      @Override
      public boolean supportsOffsetLag() {
        return false;
      }

      @Override
      public void close() {}
    };
  }

  @Override
  public StreamMetadataProvider createStreamMetadataProvider(String client) {
    return createPartitionMetadataProvider(client, 0);
  }

  @Override
  public PartitionGroupConsumer createPartitionGroupConsumer(
      String client, PartitionGroupConsumptionStatus status) {
    Path file = file(status.getStreamPartitionGroupId());
    return new PartitionGroupConsumer() {
      @Override
      public Batch fetchMessages(StreamPartitionMsgOffset start, int timeoutMillis) {
        try {
          return new Batch(file, ((LongMsgOffset) start).getOffset());
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }

      @Override
      public void close() {}
    };
  }

  /** The whole lines from an offset on. Offsets count bytes. */
  private static final class Batch implements MessageBatch<byte[]> {
    private final List<StreamMessage<byte[]>> messages = new ArrayList<>();
    private final long start;
    private long end;

    Batch(Path file, long start) throws IOException {
      this.start = start;
      end = start;
      byte[] bytes =
          file.toFile().length() > start
              ? FileUtils.readFileToByteArray(file.toFile())
              : new byte[0];
      for (int at = (int) start; at < bytes.length; at++) {
        if (bytes[at] == '\n') {
          StreamMessageMetadata metadata =
              new StreamMessageMetadata.Builder()
                  .setOffset(new LongMsgOffset(end), new LongMsgOffset(at + 1L))
                  .build();
          messages.add(new BytesStreamMessage(Arrays.copyOfRange(bytes, (int) end, at), metadata));
          end = at + 1L;
        }
      }
    }

    @Override
    public int getMessageCount() {
      return messages.size();
    }

    @Override
    public StreamMessage<byte[]> getStreamMessage(int index) {
      return messages.get(index);
    }

    @Override
    public StreamPartitionMsgOffset getOffsetOfNextBatch() {
      return new LongMsgOffset(end);
    }

    @Override
    public long getSizeInBytes() {
      return end - start;
    }
  }

  /** Reads a flat JSON object. */
  public static final class Decoder implements StreamMessageDecoder<byte[]> {
    @Override
    public void init(Map<String, String> properties, Set<String> fields, String topic) {}

    @Override
    public GenericRow decode(byte[] payload, GenericRow row) {
      return decode(payload, 0, payload.length, row);
    }

    @Override
    public GenericRow decode(byte[] payload, int offset, int length, GenericRow row) {
      try {
        row.putValues(
            JsonUtils.jsonNodeToMap(
                JsonUtils.stringToJsonNode(new String(payload, offset, length, UTF_8))));
        return row;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
