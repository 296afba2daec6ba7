// A host in C. It prints host.txt.
//   cc host.c $(pkg-config --cflags --libs epochal) -o host && ./host meta
#include <epochal/epochal.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// One for each thread that calls.
static epochal_result* result;

static void check(int code) {
  if (code == EPOCHAL_OK) return;
  fprintf(stderr, "%s\n", result->json);
  exit(1);
}

// Appends a record, or a key to look up, and returns the buffer's new size.
static size_t pack(char* buffer, size_t size, const char* key, int64_t value) {
  const epochal_entry entry = {.value.integer = value, .name_size = (uint32_t)strlen(key)};
  memcpy(buffer + size, &entry, sizeof(entry));
  memcpy(buffer + size + sizeof(entry), key, entry.name_size);
  return size + epochal_entry_size(&entry);
}

static const epochal_entry* next(const epochal_entry* entry) {
  return (const epochal_entry*)((const char*)entry + epochal_entry_size(entry));
}

static void print_location(const epochal_entry* location) {
  printf("doc %" PRIu32 " of %.*s", location->doc, (int)location->name_size,
         (const char*)(location + 1));
}

static void add_a_batch(epochal_handle* store) {
  char records[256];
  size_t size = pack(records, 0, "a", 100);
  size = pack(records, size, "a", 120);
  size = pack(records, size, "a", 90);
  const char* add =
      "{\"op\":\"addRecords\",\"table\":\"orders\",\"segment\":\"s0\",\"outcomes\":true}";
  check(epochal_call_packed(store, add, records, size, result));

  const epochal_entry* outcome = result->packed;
  for (int i = 0; i < 3; ++i, outcome = next(outcome)) {
    printf("doc %" PRIu32 " %s", outcome->doc, outcome->flags & EPOCHAL_WON ? "wins" : "loses");
    if (outcome->flags & EPOCHAL_DISPLACED) {
      outcome = next(outcome);
      printf(" over ");
      print_location(outcome);
    }
    printf("\n");
  }
}

static void look_up(epochal_handle* store) {
  const char* const keys[] = {"a", "b"};
  char input[256];
  const size_t size = pack(input, pack(input, 0, keys[0], 0), keys[1], 0);
  check(
      epochal_call_packed(store, "{\"read\":\"keys\",\"table\":\"orders\"}", input, size, result));

  const epochal_entry* location = result->packed;
  for (int i = 0; i < 2; ++i, location = next(location)) {
    printf("%s is ", keys[i]);
    if (location->flags & EPOCHAL_HAS_DOC) {
      print_location(location);
      printf(", at %" PRId64 "\n", location->value.integer);
    } else {
      printf("absent\n");
    }
  }
}

// A row is provisional: it does not wait for the disk until the host asks.
static void add_a_row(epochal_handle* store) {
  epochal_handle* provisional = NULL;
  epochal_handle* rows = NULL;
  check(epochal_take(store, "{\"take\":\"provisional\"}", &provisional, result));
  check(epochal_take(provisional, "{\"take\":\"rows\",\"table\":\"orders\",\"segment\":\"s0\"}",
                     &rows, result));
  char text[64];
  check(epochal_row_add(rows, text, pack(text, 0, "b", 130), 0, result));
  const uint32_t doc = ((const epochal_entry*)result->packed)->doc;

  snprintf(text, sizeof(text), "{\"do\":\"awaitDurable\",\"index\":%" PRIu64 "}", result->index);
  check(epochal_call(store, text, result));
  printf("row %" PRIu32 " is durable at index %" PRIu64 "\n", doc, result->index);
  epochal_free(provisional);
  epochal_free(rows);
}

int main(int argc, char** argv) {
  const char* create = "{\"op\":\"createTable\",\"table\":\"orders\"}";
  epochal_handle* store = NULL;
  result = epochal_result_new();
  if (result == NULL) return 1;
  check(epochal_open(argc > 1 ? argv[1] : "meta", "{\"create\":true}", NULL, NULL, &store, result));
  check(epochal_call(store, create, result));
  check(epochal_call(store, "{\"op\":\"startConsuming\",\"table\":\"orders\",\"segment\":\"s0\"}",
                     result));

  add_a_batch(store);
  look_up(store);
  add_a_row(store);

  check(epochal_call(store, "{\"read\":\"docs\",\"table\":\"orders\",\"segment\":\"s0\"}", result));
  printf("%s\n", result->json);
  if (epochal_call(store, create, result) == EPOCHAL_EXISTS) printf("%s\n", result->json);

  check(epochal_call(store, "{\"do\":\"close\"}", result));
  epochal_free(store);
  epochal_result_free(result);
  return 0;
}
