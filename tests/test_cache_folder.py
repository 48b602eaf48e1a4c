"""The cache on disk: where it is, whom it trusts, how large it grows, and what can go wrong with it."""

import json
import os
import shutil
import signal
import stat
import time

import numpy as np
import pytest

import plait
from caching import PROGRAM, entries, is_hit, run, start
from harness import define
from plait.__main__ import main

pytestmark = [pytest.mark.usefixtures("empty_cache"), pytest.mark.filterwarnings("error")]

X = np.linspace(1.0, 2.0, 64)
F = define("def f(x): return x * x + 1")
THEN_PROGRAM = f"exec({PROGRAM!r})\n"  # After other lines, it keeps the numbers of its own.
HEADER_BYTES = 80
LIMIT, SHARDS = 256 << 20, 64


def compiles_again():
    """Whether a first call has to compile. Either way it must be right."""
    jitted = plait.jit(F, strict=True)
    hit = plait.explain(jitted, X).to_dict()["cache_hit"]
    assert np.array_equal(jitted(X), F(X))
    return not hit


def command(capsys, *words, status=0):
    assert main(["cache", *words]) == status
    return capsys.readouterr()


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({}, "home/.cache/plait"),
        ({"XDG_CACHE_HOME": "{}/caches"}, "caches/plait"),
        ({"XDG_CACHE_HOME": "relative", "PLAIT_CACHE_DIR": ""}, "home/.cache/plait"),
        ({"XDG_CACHE_HOME": "{}/caches", "PLAIT_CACHE_DIR": "{}/a/b é/"}, "a/b é"),
        ({"PLAIT_CACHE_DIR": "relative"}, "relative"),
        ({"PLAIT_CACHE_DIR": "~/mine"}, "home/mine"),
    ],
)
def test_it_is_on_by_default_and_private(tmp_path, monkeypatch, environment, expected):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PLAIT_CACHE_DIR")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    for name, value in {"HOME": "{}/home", **environment}.items():
        monkeypatch.setenv(name, value.format(tmp_path))
    umask = os.umask(0)
    try:
        assert [compiles_again(), compiles_again()] == [True, False]
    finally:
        os.umask(umask)
    assert len(entries(tmp_path / expected)) == 2
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")} == {0o700, 0o600}


def test_a_folder_that_others_may_list_keeps_its_entries_private(empty_cache):
    empty_cache.mkdir()
    empty_cache.chmod(0o755)
    assert [compiles_again(), compiles_again()] == [True, False]
    assert stat.S_IMODE((empty_cache / "plait-entries").stat().st_mode) == 0o700


def give_away(path):
    if os.geteuid() != 0:
        pytest.skip("only root can give a file to another user")
    os.chown(path, 12345, -1)


@pytest.mark.parametrize(
    ("part", "spoil", "reason"),
    [
        (".", lambda path: path.chmod(0o777), "other users may write to it"),
        (".", lambda path: path.chmod(0o770), "other users may write to it"),
        (".", give_away, "it belongs to another user"),
        ("plait-entries", lambda path: path.chmod(0o750), "other users may read it"),
        ("plait-entries", give_away, "it belongs to another user"),
        (
            "plait-entries",
            lambda path: path.symlink_to(path.rename(path.with_name("moved"))),
            "Not a directory",
        ),
    ],
)
def test_a_folder_that_is_not_private_is_neither_read_nor_written(empty_cache, capsys, part, spoil, reason):
    assert compiles_again()
    spoil(empty_cache / part)
    before = {path: path.stat().st_ino for path in entries(empty_cache)}
    assert compiles_again()
    for action in "info", "clear":
        assert command(capsys, action, status=2).err == f"plait: {empty_cache / part}: {reason}\n"
    assert {path: path.stat().st_ino for path in entries(empty_cache)} == before


def edit(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


def flip(position):
    def change(contents):
        changed = bytearray(contents)
        changed[position] ^= 1
        return changed

    return edit(change)


def replace_by_pipe(path):
    path.unlink()
    os.mkfifo(path, 0o600)


def replace_by_link(path):
    path.symlink_to(path.rename(path.parents[2] / path.name))


HARMS = {
    "empty": edit(lambda contents: b""),
    "half a header": edit(lambda contents: contents[:40]),
    "only a header": edit(lambda contents: contents[:HEADER_BYTES]),
    "cut short": edit(lambda contents: contents[:-1]),
    "lengthened": edit(lambda contents: contents + b"\0"),
    "zeroed": edit(lambda contents: bytes(len(contents))),
    "huge": lambda path: os.truncate(path, 1 << 36),
    "another program's": edit(lambda contents: b"#!/bin/sh\n" * 99),
    "older format": flip(12),
    "key": flip(16),
    "checksum": flip(HEADER_BYTES - 1),
    "code": flip(HEADER_BYTES + 99),
    "last byte": flip(-1),
    "writable by others": lambda path: path.chmod(0o666),
    "another user's": give_away,
    "pipe": replace_by_pipe,
    "link": replace_by_link,
}


@pytest.mark.parametrize("harm", HARMS)
def test_a_bad_entry_costs_one_compilation(empty_cache, harm):
    assert compiles_again()
    function, kernel = entries(empty_cache)
    for entry in function, kernel:
        HARMS[harm](entry)
        assert [compiles_again(), compiles_again()] == [True, False]


def test_an_entry_is_no_use_under_another_name(empty_cache):
    assert compiles_again()
    first, second = entries(empty_cache)
    shutil.copy(first, second)
    assert [compiles_again(), compiles_again()] == [True, False]


def test_a_file_in_place_of_the_folder_is_left_alone(empty_cache):
    empty_cache.write_text("mine")
    assert compiles_again() and compiles_again()
    assert empty_cache.read_text() == "mine"


def test_the_folder_may_go_while_its_code_is_in_use(empty_cache):
    function = define("def f(x, wanted): return np.sqrt(x) if wanted else x * x")
    assert not is_hit(function, X, True)
    jitted = plait.jit(function)
    jitted(X, True)
    shutil.rmtree(empty_cache)
    assert all(np.array_equal(jitted(X, wanted), function(X, wanted)) for wanted in (True, False))


# Every write fails after so many bytes of its file, as on a disk that has filled up.
NO_ROOM = """\
import resource, signal, sys
sys.dont_write_bytecode = True
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
"""


def test_a_full_disk(empty_cache):
    outcome = run(NO_ROOM + THEN_PROGRAM)
    assert (outcome.stdout, outcome.stderr, entries(empty_cache)) == ("miss\n", "", [])


def test_a_kill_in_the_middle_of_a_write(empty_cache, capsys):
    run(NO_ROOM + "signal.signal(signal.SIGXFSZ, signal.SIG_DFL)\n" + THEN_PROGRAM, status=-signal.SIGXFSZ)
    (draft,) = entries(empty_cache)
    assert draft.suffix and draft.stat().st_size == 200
    assert [run(PROGRAM).stdout for _ in range(2)] == ["miss\n", "hit\n"]
    command(capsys, "clear")
    assert not draft.exists()


# Gives up its capabilities, or root could write anywhere.
UNPRIVILEGED = """\
import ctypes
version_3, nothing = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
assert ctypes.CDLL(None).capset(version_3, nothing) == 0
"""


def test_a_read_only_disk(empty_cache):
    assert run(PROGRAM).stdout == "miss\n"
    before = entries(empty_cache)
    for path in empty_cache, *empty_cache.rglob("*"):
        path.chmod(0o500)
    outcome = run(UNPRIVILEGED + THEN_PROGRAM + THEN_PROGRAM.replace("+ 1", "+ 2"))
    assert (outcome.stdout, outcome.stderr, entries(empty_cache)) == ("hit\nmiss\n", "", before)


def test_eight_writers_at_once(empty_cache):
    writers = [start("import plait\nprint(flush=True)\ninput()\n" + THEN_PROGRAM) for _ in range(8)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        print(file=writer.stdin, flush=True)
    assert [(writer.communicate()[1], writer.returncode) for writer in writers] == [("", 0)] * 8
    assert not any(entry.suffix for entry in entries(empty_cache))
    assert run(PROGRAM).stdout == "hit\n"


def test_the_size_is_bounded_and_what_is_in_use_stays(empty_cache, capsys):
    assert compiles_again()
    for entry in entries(empty_cache):
        os.utime(entry, (0, 0))
    assert not compiles_again()

    # Fills each shard to the brim, with files that take no room on a real disk.
    for number in range(SHARDS):
        shard = empty_cache / "plait-entries" / str(number)
        shard.mkdir(0o700, exist_ok=True)
        room = LIMIT // SHARDS - sum(-(-path.stat().st_size // 4096) * 4096 for path in shard.iterdir())
        for name, size, age in ("older", 1 << 20, 2000), ("newer", room - (1 << 20), 1000):
            (shard / name).touch()
            os.truncate(shard / name, size)
            os.utime(shard / name, (time.time() - age,) * 2)
    before = set(entries(empty_cache))
    assert json.loads(command(capsys, "info", "--json").out)["bytes"] == LIMIT

    other = define("def f(x): return x - 7")
    assert [is_hit(other, X), is_hit(other, X), compiles_again()] == [False, True, False]
    assert {path.name for path in before - set(entries(empty_cache))} == {"older"}
    assert json.loads(command(capsys, "info", "--json").out)["bytes"] < LIMIT


def test_info_and_clear(empty_cache, capsys):
    assert (
        command(capsys, "info").out == f"folder   {empty_cache}\nentries  0\nsize     0.0 MiB of 256.0 MiB\n"
    )
    assert command(capsys, "clear").out == f"removed 0 entries (0.0 MiB) from {empty_cache}\n"
    assert not empty_cache.exists()

    assert compiles_again()
    (empty_cache / "notes.txt").write_text("mine")
    size = sum(-(-entry.stat().st_size // 4096) * 4096 for entry in entries(empty_cache))
    facts = {"folder": str(empty_cache), "entries": 2, "bytes": size}
    assert json.loads(command(capsys, "info", "--json").out) == facts | {"limit": LIMIT}
    assert json.loads(command(capsys, "clear", "--json").out) == facts
    assert entries(empty_cache) == [] and (empty_cache / "notes.txt").exists()
    assert compiles_again()
