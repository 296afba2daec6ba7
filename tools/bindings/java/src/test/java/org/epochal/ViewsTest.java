package org.epochal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ViewsTest extends WithStore {
  /** A host whose view has a partition for each of its days. */
  private static class Host implements Refresh.Steps {
    final List<String> days = new ArrayList<>(List.of("mon", "tue"));
    final List<String> steps = new ArrayList<>();

    @Override
    public Map<String, Map<String, List<String>>> list() {
      return days.stream()
          .collect(Collectors.toMap(day -> day, day -> Map.of("sales", List.of(day))));
    }

    @Override
    public void drop(List<String> partitions) {
      steps.add("drop " + partitions);
    }

    @Override
    public void read(Map<String, Map<String, List<String>>> partitions) {
      steps.add("read " + partitions);
    }

    @Override
    public void write(List<String> partitions) {
      steps.add("write " + partitions);
    }
  }

  @BeforeEach
  void createView() {
    store.commit(new CreateMv("daily").baseTables(Set.of("sales")));
  }

  private long refresh(String task, Host host) {
    try (Refresh refresh = store.startRefresh(new BeginRefresh("daily", task), host, LONG_ENOUGH)) {
      assertEquals(refresh.plan().rebuild(), refresh.rebuild(refresh.plan().rebuild()).published());
      return refresh.finish().rebuiltPartitions();
    }
  }

  @Test
  void aBaseChangeMakesOnePartitionDirtyUntilTheNextRefresh() {
    Host host = new Host();
    assertEquals(2, refresh("first", host));
    BaseChange change = new BaseChange("sales", ChangeKind.TRUNCATE).partitions(List.of("tue"));
    try (BaseChangeGuard guard = store.beginBaseChange(change, LONG_ENOUGH)) {
      assertEquals(Map.of("daily", List.of("tue")), guard.result().raised());
    }
    assertFalse(store.usability("daily", "tue").usable());
    assertTrue(store.view("daily").partitions().get("tue").cause().isPresent());
    assertTrue(store.view("daily", List.of("mon")).partitions().get("mon").usable());

    host.days.remove("mon");
    host.steps.clear();
    assertEquals(1, refresh("second", host));
    assertEquals(List.of("drop [mon]", "read {tue={sales=[tue]}}", "write [tue]"), host.steps);
    assertTrue(store.usability("daily", "tue").usable());
  }

  @Test
  void whatAStepThrowsReachesTheCallerAndCancelsTheRefresh() {
    Host closing =
        new Host() {
          @Override
          public void write(List<String> partitions) {
            assertEquals(Optional.of("first"), store.view("daily").runningTask());
            store.close();
          }
        };
    String message =
        assertThrows(IllegalStateException.class, () -> refresh("first", closing)).getMessage();
    assertTrue(message.contains("refresh's step"), message);
    assertEquals(TaskStatus.CANCELLED, store.view("daily").tasks().get(0).status());
  }

  @Test
  void nestedMembersReachTheStore() {
    Task task = new Task("t1", TaskStatus.FAILED).error("no room").startedAt(7);
    store.commit(new AddTask("daily", task));
    store.commit(
        new AlterPartitionStates("daily").partitionStates(Map.of("mon", new Epochs(1, 2))));
    ViewInfo view = store.view("daily");
    assertEquals(Optional.of("no room"), view.tasks().get(0).error());
    assertEquals(OptionalLong.of(7), view.tasks().get(0).startedAt());
    assertEquals(OptionalLong.empty(), view.tasks().get(0).finishedAt());
    assertEquals(2, view.partitions().get("mon").latestEpoch());
    assertEquals(Optional.empty(), view.invalidBecause());
    store.commit(new InvalidateMv("daily", "audit"));
    assertTrue(store.view("daily").invalidBecause().orElseThrow().contains("audit"));
  }
}
