"""A host in Python, through ctypes. It does what host.c does, and prints host.txt.

    python3 host.py meta
"""

import ctypes
import json
import struct
import sys
from collections.abc import Iterator
from ctypes import POINTER, byref, c_char_p, c_size_t, c_uint64, c_void_p
from typing import Any, NamedTuple

HEADER = struct.Struct("=qIIII")  # An epochal_entry with an integer for its value.
HAS_DOC, WON, DISPLACED = 8, 32, 64


class Result(ctypes.Structure):
    _fields_ = [("index", c_uint64), ("json", c_char_p), ("json_size", c_size_t),
                ("packed", c_void_p), ("packed_size", c_size_t)]


lib = ctypes.CDLL("libepochal.so.1")
lib.epochal_result_new.restype = POINTER(Result)
result = lib.epochal_result_new()  # One for each thread that calls.


class Entry(NamedTuple):
    value: int
    doc: int
    flags: int
    name: str


class EpochalError(Exception):
    """Its text is the answer: JSON with "error" and "message"."""


def check(code: int) -> None:
    if code != 0:
        raise EpochalError(result.contents.json.decode())


def pack(key: str, value: int = 0) -> bytes:
    name = key.encode()
    return HEADER.pack(value, 0, 0, len(name), 0) + name + bytes(-len(name) % 8)


def unpack() -> Iterator[Entry]:
    packed = ctypes.string_at(result.contents.packed, result.contents.packed_size)
    at = 0
    while at < len(packed):
        value, doc, flags, name_size, text_size = HEADER.unpack_from(packed, at)
        at += HEADER.size
        yield Entry(value, doc, flags, packed[at:at + name_size].decode())
        at += (name_size + text_size + 7) // 8 * 8


def call(handle: c_void_p, **request: Any) -> str:
    check(lib.epochal_call(handle, json.dumps(request).encode(), result))
    return str(result.contents.json.decode())


def call_packed(handle: c_void_p, data: bytes, **request: Any) -> Iterator[Entry]:
    text = json.dumps(request).encode()
    check(lib.epochal_call_packed(handle, text, data, c_size_t(len(data)), result))
    return iter(list(unpack()))  # The next call overwrites the result.


def take(handle: c_void_p, kind: str, **members: Any) -> c_void_p:
    taken = c_void_p()
    text = json.dumps({"take": kind, **members}).encode()
    check(lib.epochal_take(handle, text, byref(taken), result))
    return taken


def main(path: str) -> None:
    store = c_void_p()
    check(lib.epochal_open(path.encode(), b'{"create":true}', None, None, byref(store), result))
    call(store, op="createTable", table="orders")
    call(store, op="startConsuming", table="orders", segment="s0")

    batch = pack("a", 100) + pack("a", 120) + pack("a", 90)
    entries = call_packed(store, batch, op="addRecords", table="orders", segment="s0",
                          outcomes=True)
    for outcome in entries:
        text = f"doc {outcome.doc} {'wins' if outcome.flags & WON else 'loses'}"
        if outcome.flags & DISPLACED:
            displaced = next(entries)
            text += f" over doc {displaced.doc} of {displaced.name}"
        print(text)

    keys = ["a", "b"]
    found = call_packed(store, b"".join(map(pack, keys)), read="keys", table="orders")
    for key, at in zip(keys, found):
        print(f"{key} is doc {at.doc} of {at.name}, at {at.value}" if at.flags & HAS_DOC
              else f"{key} is absent")

    # A row is provisional: it does not wait for the disk until the host asks.
    provisional = take(store, "provisional")
    rows = take(provisional, "rows", table="orders", segment="s0")
    row = pack("b", 130)
    check(lib.epochal_row_add(rows, row, c_size_t(len(row)), c_uint64(0), result))
    doc, index = next(unpack()).doc, result.contents.index
    call(store, do="awaitDurable", index=index)
    print(f"row {doc} is durable at index {index}")

    print(call(store, read="docs", table="orders", segment="s0"))
    try:
        call(store, op="createTable", table="orders")
    except EpochalError as error:
        print(error)

    call(store, do="close")
    for handle in (store, provisional, rows):
        lib.epochal_free(handle)
    lib.epochal_result_free(result)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "meta")
