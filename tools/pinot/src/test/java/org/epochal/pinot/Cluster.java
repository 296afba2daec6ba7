package org.epochal.pinot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.commons.io.FileUtils;
import org.apache.pinot.spi.utils.JsonUtils;

/**
 * A running Pinot with two servers, each a process and a tenant of its own. One has the tables on
 * the plugin. The other has their twins on Pinot's manager, and shows what a clean run gives.
 */
abstract class Cluster implements AutoCloseable {
  static final String NAME = "cluster";
  static final int CONTROLLER_PORT = 9000;

  enum Side {
    OURS(8100),
    STOCK(8200);

    final int port;

    Side(int port) {
      this.port = port;
    }

    String tenant() {
      return name().toLowerCase(Locale.ROOT);
    }

    String instance() {
      return "Server_localhost_" + port;
    }

    String table(String topic) {
      return topic + "_" + tenant();
    }
  }

  /** Has the data and the logs, and stays for inspection. */
  final Path folder;

  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final Map<String, Process> processes = new LinkedHashMap<>();

  Cluster(String name) throws Exception {
    folder = Path.of(name).toAbsolutePath();
    FileUtils.deleteDirectory(folder.toFile());
    Files.createDirectories(folder);
    Machine.startZooKeeper();
  }

  abstract void startServer(Side side) throws IOException;

  abstract int queryPort(Side side);

  /** Makes a topic of two partitions, and returns its entry for streamConfigMaps. */
  abstract ObjectNode createTopic(String topic) throws Exception;

  abstract void produce(String topic, int partition, List<String> messages) throws Exception;

  Map<String, Object> controllerSettings() {
    return new HashMap<>(
        Map.of(
            "controller.host",
            "localhost",
            "controller.port",
            CONTROLLER_PORT,
            "controller.data.dir",
            folder.resolve("deep").toString(),
            "controller.local.temp.dir",
            folder.resolve("temp").toString(),
            "controller.zk.str",
            Machine.ZOOKEEPER,
            "controller.helix.cluster.name",
            NAME,
            "pinot.set.instance.id.to.hostname",
            true,
            "controller.task.scheduler.enabled",
            false));
  }

  /** Registers the servers under their tenants, and starts them. */
  void startServers() throws Exception {
    Machine.eventually(() -> admin("GET", "/health", ""));
    for (Side side : Side.values()) {
      admin(
          "POST",
          "/instances",
          Kind.json(
              "{'host':'localhost','port':%d,'type':'SERVER','tags':['%s_REALTIME']}",
              side.port, side.tenant()));
      startServer(side);
    }
  }

  void launch(String name, ProcessBuilder builder) throws IOException {
    builder.directory(folder.toFile()).redirectErrorStream(true);
    processes.put(
        name,
        builder
            .redirectOutput(
                ProcessBuilder.Redirect.appendTo(folder.resolve(name + ".log").toFile()))
            .start());
  }

  /** Ends a server with SIGKILL, or with SIGTERM. */
  void stopServer(Side side, boolean kill) throws Exception {
    Process process = processes.remove(side.tenant());
    if (kill) {
      process.destroyForcibly();
    } else {
      process.destroy();
    }
    process.waitFor();
    Machine.endSessionOf("/" + NAME + "/LIVEINSTANCES/" + side.instance());
    Machine.eventually(
        () -> assertFalse(admin("GET", "/liveinstances", "").contains(side.instance())));
  }

  String log(Side side) throws IOException {
    return new String(Files.readAllBytes(folder.resolve(side.tenant() + ".log")), UTF_8);
  }

  Path data(Side side) {
    return folder.resolve(side.tenant());
  }

  String admin(String method, String path, Object body) throws IOException, InterruptedException {
    return send(CONTROLLER_PORT, method, path, body);
  }

  /** Returns a query's rows, one to a line. Fails if any part of the query did. */
  String query(Side side, String sql) throws IOException, InterruptedException {
    JsonNode answer =
        JsonUtils.stringToJsonNode(
            send(queryPort(side), "POST", "/query/sql", JsonUtils.newObjectNode().put("sql", sql)));
    assertEquals("[]", answer.path("exceptions").toString());
    return answer.at("/resultTable/rows").toString().replace("],[", "],\n[");
  }

  private String send(int port, String method, String path, Object body)
      throws IOException, InterruptedException {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("http://localhost:" + port + path))
            .header("Content-Type", "application/json")
            .timeout(Duration.ofMinutes(2))
            .method(method, HttpRequest.BodyPublishers.ofString(body.toString()))
            .build();
    HttpResponse<String> response = http.send(request, HttpResponse.BodyHandlers.ofString());
    assertEquals(200, response.statusCode(), method + " " + path + ": " + response.body());
    return response.body();
  }

  @Override
  public void close() {
    processes.values().forEach(Process::destroyForcibly);
    processes.values().forEach(process -> process.onExit().join());
  }
}
