package org.epochal.pinot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.commons.io.FileUtils;
import org.apache.zookeeper.server.DataNode;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/** What the tests need of the machine: ZooKeeper, child processes, and the command-line tool. */
final class Machine {
  static final String ZOOKEEPER = "localhost:2181";

  private static ZooKeeperServer zooKeeper;

  private Machine() {}

  /** Starts ZooKeeper once, for the life of this JVM. */
  static synchronized void startZooKeeper() throws IOException, InterruptedException {
    if (!NetworkInterface.networkInterfaces()
        .map(NetworkInterface::getName)
        .allMatch("lo"::equals)) {
      throw new IllegalStateException("Pinot listens on every interface; use isolated/bin/java");
    }
    if (zooKeeper == null) {
      File data = new File("zookeeper").getAbsoluteFile();
      FileUtils.deleteDirectory(data);
      System.setProperty("zookeeper.forceSync", "no");
      zooKeeper = new ZooKeeperServer(data, data, 3000);
      ServerCnxnFactory.createFactory(new InetSocketAddress("localhost", 2181), 0)
          .startup(zooKeeper);
    }
  }

  /** Ends the session that owns a node, if any does, so that nobody waits for a killed process. */
  static synchronized void endSessionOf(String path) {
    DataNode node = zooKeeper.getZKDatabase().getNode(path);
    if (node != null) {
      zooKeeper.expire(node.stat.getEphemeralOwner());
    }
  }

  /** Returns the command for another JVM with this one's classes and options. */
  static List<String> java(String... arguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.addAll(List.of("-cp", System.getProperty("java.class.path")));
    command.addAll(List.of(arguments));
    return command;
  }

  /** Runs the tool, checks its exit code, and returns what it printed. */
  static String epochal(int code, Object... arguments) {
    List<String> command = new ArrayList<>(List.of(System.getProperty("epochal.tool")));
    Arrays.stream(arguments).map(Object::toString).forEach(command::add);
    return run(code, command);
  }

  static String run(int code, List<String> command) {
    try {
      Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      assertEquals(code, process.waitFor(), output);
      return output;
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Repeats a check until it passes. The limit only keeps a failure from hanging. */
  static void eventually(Check check) throws Exception {
    long start = System.nanoTime();
    while (true) {
      try {
        check.run();
        return;
      } catch (AssertionError | IOException e) {
        if (System.nanoTime() - start > TimeUnit.SECONDS.toNanos(Long.getLong("patience", 240))) {
          throw e;
        }
        Thread.sleep(200);
      }
    }
  }

  interface Check {
    void run() throws Exception;
  }

  /** A small file system, which can be filled. */
  static final class Disk implements AutoCloseable {
    final Path path;

    Disk(Path path) throws IOException {
      this.path = Files.createDirectories(path);
      run(0, List.of("mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", path.toString()));
    }

    void fill() {
      run(1, List.of("dd", "if=/dev/zero", "bs=4k", "of=" + path.resolve("ballast")));
    }

    void free() throws IOException {
      Files.delete(path.resolve("ballast"));
    }

    @Override
    public void close() {
      run(0, List.of("umount", "--lazy", path.toString()));
    }
  }
}
