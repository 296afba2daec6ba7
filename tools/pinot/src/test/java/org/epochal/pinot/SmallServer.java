package org.epochal.pinot;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.helix.HelixManager;
import org.apache.helix.HelixManagerFactory;
import org.apache.helix.InstanceType;
import org.apache.helix.NotificationContext;
import org.apache.helix.model.Message;
import org.apache.helix.participant.statemachine.StateModel;
import org.apache.helix.participant.statemachine.StateModelFactory;
import org.apache.helix.participant.statemachine.StateModelInfo;
import org.apache.helix.participant.statemachine.Transition;
import org.apache.pinot.common.datatable.DataTable;
import org.apache.pinot.common.datatable.DataTableFactory;
import org.apache.pinot.common.metadata.ZKMetadataProvider;
import org.apache.pinot.common.metrics.BrokerMetrics;
import org.apache.pinot.common.metrics.ServerMetrics;
import org.apache.pinot.common.request.BrokerRequest;
import org.apache.pinot.common.request.InstanceRequest;
import org.apache.pinot.common.response.broker.BrokerResponseNative;
import org.apache.pinot.common.utils.fetcher.SegmentFetcherFactory;
import org.apache.pinot.core.data.manager.InstanceDataManager;
import org.apache.pinot.core.query.executor.QueryExecutor;
import org.apache.pinot.core.query.executor.ServerQueryExecutorV1Impl;
import org.apache.pinot.core.query.reduce.BrokerReduceService;
import org.apache.pinot.core.query.request.ServerQueryRequest;
import org.apache.pinot.core.transport.ServerRoutingInstance;
import org.apache.pinot.segment.local.data.manager.SegmentDataManager;
import org.apache.pinot.segment.local.data.manager.TableDataManager;
import org.apache.pinot.server.realtime.ControllerLeaderLocator;
import org.apache.pinot.server.realtime.ServerSegmentCompletionProtocolHandler;
import org.apache.pinot.spi.config.table.TableType;
import org.apache.pinot.spi.env.PinotConfiguration;
import org.apache.pinot.spi.filesystem.PinotFSFactory;
import org.apache.pinot.spi.query.QueryThreadContext;
import org.apache.pinot.spi.utils.JsonUtils;
import org.apache.pinot.sql.parsers.CalciteSqlCompiler;

/**
 * Joins Pinot's table manager, consumer and query executor to Helix, as its server module does.
 * Maven lacks that module. It answers SQL over all of its own segments, at a broker's path.
 */
public final class SmallServer {
  private final Cluster.Side side;
  private final Path data;
  private final HelixManager helix;
  private final Map<String, TableDataManager> tables = new ConcurrentHashMap<>();
  private final QueryExecutor executor = new ServerQueryExecutorV1Impl();
  private final ExecutorService workers = Executors.newFixedThreadPool(2);
  private final BrokerReduceService reducer = new BrokerReduceService(new PinotConfiguration());

  private SmallServer(Cluster.Side side, Path data) {
    this.side = side;
    this.data = data;
    helix =
        HelixManagerFactory.getZKHelixManager(
            Cluster.NAME, side.instance(), InstanceType.PARTICIPANT, Machine.ZOOKEEPER);
  }

  public static void main(String[] args) throws Exception {
    new SmallServer(Cluster.Side.valueOf(args[0]), Path.of(args[1])).start();
  }

  private void start() throws Exception {
    InstanceDataManager instance =
        ServerParts.implement(
            InstanceDataManager.class,
            (proxy, method, arguments) ->
                method.getName().equals("getTableDataManager")
                    ? tables.get((String) arguments[0])
                    : side.instance());
    executor.init(new PinotConfiguration(), instance, ServerMetrics.get());
    PinotFSFactory.init(new PinotConfiguration());
    SegmentFetcherFactory.init(new PinotConfiguration());
    ControllerLeaderLocator.create(helix);
    ServerSegmentCompletionProtocolHandler.init(new PinotConfiguration());
    helix
        .getStateMachineEngine()
        .registerStateModelFactory(
            "SegmentOnlineOfflineStateModel",
            new StateModelFactory<Segment>() {
              @Override
              public Segment createNewStateModel(String table, String segment) {
                return new Segment(table, segment);
              }
            });
    helix.connect();
    Runtime.getRuntime().addShutdownHook(new Thread(this::stop));
    HttpServer http = HttpServer.create(new InetSocketAddress("localhost", side.port), 0);
    http.createContext("/query/sql", this::answer);
    http.start();
  }

  private void stop() {
    helix.disconnect();
    tables.values().forEach(TableDataManager::shutDown);
  }

  private TableDataManager table(String name) {
    return tables.computeIfAbsent(
        name,
        unused ->
            ServerParts.startTable(
                helix,
                side.instance(),
                data,
                ZKMetadataProvider.getTableConfig(helix.getHelixPropertyStore(), name),
                ZKMetadataProvider.getTableSchema(helix.getHelixPropertyStore(), name)));
  }

  private void answer(HttpExchange exchange) throws IOException {
    String sql = JsonUtils.inputStreamToJsonNode(exchange.getRequestBody()).get("sql").asText();
    byte[] answer = execute(sql).toJsonString().getBytes(UTF_8);
    exchange.sendResponseHeaders(200, answer.length);
    try (OutputStream body = exchange.getResponseBody()) {
      body.write(answer);
    }
  }

  @SuppressWarnings("try") // The context is found through the thread.
  private BrokerResponseNative execute(String sql) throws IOException {
    BrokerRequest query = CalciteSqlCompiler.compileToBrokerRequest(sql);
    List<String> segments = new ArrayList<>();
    TableDataManager table = tables.get(query.getQuerySource().getTableName());
    for (SegmentDataManager segment :
        table == null ? List.<SegmentDataManager>of() : table.acquireAllSegments()) {
      segments.add(segment.getSegmentName());
      table.releaseSegment(segment);
    }
    InstanceRequest request = new InstanceRequest(0, query);
    request.setSearchSegments(segments);
    try (QueryThreadContext context = QueryThreadContext.openForSseTest()) {
      DataTable rows =
          executor
              .execute(
                  new ServerQueryRequest(request, ServerMetrics.get(), System.currentTimeMillis()),
                  QueryThreadContext.contextAwareExecutorService(workers))
              .toDataTable();
      Map<ServerRoutingInstance, DataTable> answers = new HashMap<>();
      answers.put(
          new ServerRoutingInstance("localhost", side.port, TableType.REALTIME),
          DataTableFactory.getDataTable(rows.toBytes()));
      return reducer.reduceOnDataTable(query, query, answers, 60_000, BrokerMetrics.get());
    }
  }

  /** Helix calls this for each change of a segment's state. */
  @StateModelInfo(states = "{'OFFLINE','ONLINE','CONSUMING','DROPPED'}", initialState = "OFFLINE")
  public final class Segment extends StateModel {
    private final String table;
    private final String name;

    Segment(String table, String name) {
      this.table = table;
      this.name = name;
    }

    @Transition(from = "*", to = "*")
    public void change(Message message, NotificationContext context) throws Exception {
      switch (message.getToState()) {
        case "CONSUMING":
          table(table).addConsumingSegment(name);
          break;
        case "ONLINE":
          table(table).addOnlineSegment(name);
          break;
        default:
          table(table).offloadSegment(name);
      }
    }
  }
}
