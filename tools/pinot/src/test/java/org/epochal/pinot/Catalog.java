package org.epochal.pinot;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.concurrent.atomic.AtomicInteger;
import org.apache.helix.AccessOption;
import org.apache.helix.HelixAdmin;
import org.apache.helix.HelixDataAccessor;
import org.apache.helix.HelixManager;
import org.apache.helix.HelixManagerFactory;
import org.apache.helix.InstanceType;
import org.apache.helix.manager.zk.ZKHelixAdmin;
import org.apache.helix.model.IdealState;
import org.apache.helix.zookeeper.datamodel.ZNRecord;
import org.apache.pinot.common.metadata.ZKMetadataProvider;

/** One table's entries in ZooKeeper, which these tests keep in the controller's place. */
final class Catalog {
  static final String SERVER = "Server_localhost_1";

  private static final AtomicInteger TABLES = new AtomicInteger();
  private static HelixManager helix;

  final String table;
  private final IdealState ideal;

  Catalog() throws Exception {
    this("t" + TABLES.incrementAndGet());
    create();
  }

  /** Refers to a table without touching it. */
  Catalog(String table) throws Exception {
    this.table = table;
    ideal = new IdealState(nameWithType());
    ideal.setRebalanceMode(IdealState.RebalanceMode.CUSTOMIZED);
    ideal.setStateModelDefRef("OnlineOffline");
    ideal.setNumPartitions(1);
    ideal.setReplicas("1");
    connect();
  }

  private static synchronized void connect() throws Exception {
    if (helix == null) {
      if (System.getProperty("zookeeper.shared") == null) {
        Machine.startZooKeeper();
        HelixAdmin admin = new ZKHelixAdmin.Builder().setZkAddress(Machine.ZOOKEEPER).build();
        admin.addCluster("catalog");
        admin.close();
      }
      helix =
          HelixManagerFactory.getZKHelixManager(
              "catalog", SERVER, InstanceType.SPECTATOR, Machine.ZOOKEEPER);
      helix.connect();
    }
  }

  static HelixManager helix() {
    return helix;
  }

  String nameWithType() {
    return table + "_REALTIME";
  }

  /** Creates the table, in place of any earlier one of its name. */
  void create() {
    String path = ZKMetadataProvider.constructPropertyStorePathForResourceConfig(nameWithType());
    helix.getHelixPropertyStore().remove(path, AccessOption.PERSISTENT);
    helix.getHelixPropertyStore().create(path, new ZNRecord(table), AccessOption.PERSISTENT);
    publish();
  }

  /** Gives a segment its ideal state, or with null deletes it. */
  void assign(String segment, String state) {
    if (state == null) {
      ideal.getRecord().getMapFields().remove(segment);
    } else {
      ideal.setPartitionState(segment, SERVER, state);
    }
    publish();
  }

  private void publish() {
    HelixDataAccessor accessor = helix.getHelixDataAccessor();
    assertTrue(accessor.setProperty(accessor.keyBuilder().idealStates(nameWithType()), ideal));
  }
}
