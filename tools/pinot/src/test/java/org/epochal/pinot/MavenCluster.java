package org.epochal.pinot;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.List;
import org.apache.pinot.controller.ControllerStarter;
import org.apache.pinot.spi.env.PinotConfiguration;

/**
 * A cluster from the jars that Maven has: the real controller, and a {@link SmallServer} for each
 * side.
 */
final class MavenCluster extends Cluster {
  private final ControllerStarter controller = new ControllerStarter();

  MavenCluster() throws Exception {
    super("maven-cluster");
    controller.init(new PinotConfiguration(controllerSettings()));
    controller.start();
    // A table must have a broker's tenant, although the servers answer the queries here.
    admin(
        "POST",
        "/instances",
        Kind.json(
            "{'host':'localhost','port':8099,'type':'BROKER','tags':['DefaultTenant_BROKER']}"));
    startServers();
  }

  @Override
  void startServer(Side side) throws IOException {
    launch(
        side.tenant(),
        new ProcessBuilder(
            Machine.java(
                "-Dlog.level=warn",
                SmallServer.class.getName(),
                side.name(),
                data(side).toString())));
  }

  @Override
  int queryPort(Side side) {
    return side.port;
  }

  @Override
  ObjectNode createTopic(String topic) {
    return FileStream.config(folder.resolve("topics").resolve(topic));
  }

  @Override
  void produce(String topic, int partition, List<String> messages) throws IOException {
    FileStream.append(folder.resolve("topics").resolve(topic), partition, messages);
  }

  @Override
  public void close() {
    super.close();
    controller.stop();
  }
}
