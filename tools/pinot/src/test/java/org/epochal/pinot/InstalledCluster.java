package org.epochal.pinot;

import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import org.apache.commons.io.FileUtils;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * A cluster from the launcher script of the Pinot in PINOT_HOME, with a broker and Kafka. Its
 * plugins folder is a copy with the release jar added, so the installation is not changed.
 */
final class InstalledCluster extends Cluster {
  private static final int BROKER_PORT = 8099;
  private static final Map<String, Object> KAFKA = Map.of("bootstrap.servers", "localhost:9092");

  private final Path home = Path.of(System.getenv("PINOT_HOME"));
  private final Admin topics;
  private final KafkaProducer<String, String> producer;

  InstalledCluster() throws Exception {
    super("installed-cluster");
    FileUtils.copyDirectory(home.resolve("plugins").toFile(), folder.resolve("plugins").toFile());
    FileUtils.copyFileToDirectory(
        new File(System.getProperty("epochal.jar")),
        folder.resolve("plugins/epochal-pinot").toFile());
    Path kafka =
        settingsFile(
            "kafka",
            Map.of(
                "zookeeper.connect",
                Machine.ZOOKEEPER + "/kafka",
                "listeners",
                "PLAINTEXT://localhost:9092",
                "offsets.topic.replication.factor",
                1,
                "log.dirs",
                folder.resolve("kafka")));
    launch("kafka", new ProcessBuilder(Machine.java("kafka.Kafka", kafka.toString())));
    startPart("controller", "StartController", controllerSettings());
    startServers();
    Map<String, Object> broker = common();
    broker.putAll(
        Map.of("pinot.broker.hostname", "localhost", "pinot.broker.client.queryPort", BROKER_PORT));
    startPart("broker", "StartBroker", broker);
    Machine.eventually(() -> assertTrue(admin("GET", "/liveinstances", "").contains("Broker_")));
    topics = Admin.create(KAFKA);
    producer = new KafkaProducer<>(KAFKA, new StringSerializer(), new StringSerializer());
  }

  private static Map<String, Object> common() {
    return new HashMap<>(
        Map.of(
            "pinot.zk.server",
            Machine.ZOOKEEPER,
            "pinot.cluster.name",
            NAME,
            "pinot.set.instance.id.to.hostname",
            true));
  }

  @Override
  void startServer(Side side) throws IOException {
    Map<String, Object> settings = common();
    settings.putAll(
        Map.of(
            "pinot.server.netty.host",
            "localhost",
            "pinot.server.netty.port",
            side.port,
            "pinot.server.adminapi.port",
            side.port + 1,
            "pinot.server.grpc.port",
            side.port + 2,
            "pinot.server.instance.dataDir",
            data(side),
            "pinot.server.instance.segmentTarDir",
            folder.resolve(side.tenant() + "-tars"),
            "pinot.server.instance.max.segment.preload.threads",
            2,
            "pinot.server.shutdown.enableQueryCheck",
            false));
    startPart(side.tenant(), "StartServer", settings);
  }

  private void startPart(String name, String command, Map<String, Object> settings)
      throws IOException {
    ProcessBuilder part =
        new ProcessBuilder(
            home.resolve("bin/pinot-admin.sh").toString(),
            command,
            "-configFileName",
            settingsFile(name, settings).toString());
    part.environment().put("JAVA_HOME", System.getProperty("java.home"));
    part.environment().put("PLUGINS_DIR", folder.resolve("plugins").toString());
    part.environment()
        .put(
            "JAVA_OPTS",
            "-Xmx2g -XX:TieredStopAtLevel=1 -Dlog.level=warn -Dlog4j2.configurationFile="
                + getClass().getResource("/log4j2-test.properties"));
    launch(name, part);
  }

  private Path settingsFile(String name, Map<String, Object> settings) throws IOException {
    return Files.write(
        folder.resolve(name + ".conf"),
        settings.entrySet().stream().map(Object::toString).collect(Collectors.toList()));
  }

  @Override
  int queryPort(Side side) {
    return BROKER_PORT;
  }

  @Override
  ObjectNode createTopic(String topic) throws Exception {
    if (!topics.listTopics().names().get().contains(topic)) {
      topics
          .createTopics(List.of(new NewTopic(topic, FileStream.PARTITIONS, (short) 1)))
          .all()
          .get();
    }
    return Kind.json(
        "{'streamType':'kafka','stream.kafka.topic.name':'%s','stream.kafka.broker.list':'localhost:9092','stream.kafka.consumer.prop.auto.offset.reset':'smallest','stream.kafka.consumer.factory.class.name':'org.apache.pinot.plugin.stream.kafka30.KafkaConsumerFactory','stream.kafka.decoder.class.name':'org.apache.pinot.plugin.inputformat.json.JSONMessageDecoder'}",
        topic);
  }

  @Override
  void produce(String topic, int partition, List<String> messages) throws Exception {
    List<Future<?>> sent = new ArrayList<>();
    messages.forEach(
        message -> sent.add(producer.send(new ProducerRecord<>(topic, partition, null, message))));
    for (Future<?> each : sent) {
      each.get();
    }
  }

  @Override
  public void close() {
    producer.close();
    topics.close();
    super.close();
  }
}
