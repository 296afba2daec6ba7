package org.epochal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Needs the source tree and a JDK, which the release's bare root lacks. */
@EnabledIfSystemProperty(named = "epochal.source", matches = ".+")
class ManualTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"README.md", "docs/guide/java.md"})
  void theExamplePrintsWhatIsShown(String page) throws Exception {
    String text = Files.readString(Path.of(System.getProperty("epochal.source"), page));
    Matcher example =
        Pattern.compile("```java\\n([^`]*)```[^`]*```text\\n([^`]*)```").matcher(text);
    assertTrue(example.find());
    Path source = Files.writeString(folder.resolve("Example.java"), example.group(1));
    Process java =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                source.toString())
            .directory(folder.toFile())
            .redirectError(folder.resolve("errors").toFile())
            .start();
    String output = new String(java.getInputStream().readAllBytes(), UTF_8);
    assertEquals(0, java.waitFor(), Files.readString(folder.resolve("errors")));
    assertEquals(example.group(2), output);
  }
}
