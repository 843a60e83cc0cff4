"""The disk that a server's visitors share."""

import errno
import io
import shutil

import numpy as np
import pytest

from explorer.live.serving.scratch import Scratch
from tests.live.conftest import BARS, Room


def packed_table(megabytes, seed=0):
    values = np.zeros((megabytes * 250, 1000), np.float32)
    values[0, :2] = 1, seed / 10
    np.savez_compressed(buffer := io.BytesIO(), values)
    return buffer.getvalue()


def uploader(room, content):
    return room.visit(query=BARS).do("drawer", "Your data").drop("table.npz", content)


def bytes_on_disk(folder):
    return sum({s.st_ino: s.st_size for f in folder.rglob("*") if (s := f.stat())}.values())


@pytest.fixture
def room(tmp_path, caplog):
    yield Room(Scratch(tmp_path / "scratch", 10 * 10**6), budget=2)
    assert not caplog.get_records("call")


def test_uploads_that_unpack_to_much_stay_within_the_limit_and_leave_room_for_others(room):
    visitors = []
    for seed in range(6):
        visitors.append(uploader(room, packed_table(2, seed)).do("use-upload"))
        assert bytes_on_disk(room.store.root) <= room.store.limit
    assert "own=" in visitors[0].query and "no room" in visitors[-1].text("understood")
    small = (
        room.visit(query=BARS).do("drawer", "Your data").drop("few.csv", b"a,b\n1,2\n3,1\n2,2\n")
    )
    assert "own=few.csv" in small.do("use-upload").query


def test_duplicated_tabs_hold_their_upload_once(room):
    first = uploader(room, packed_table(2)).do("use-upload")
    before = room.store.owned_bytes()
    copies = [room.visit(copy_of=first.id, how="reload").wait() for _ in range(5)]
    assert room.store.owned_bytes() == before > 2 * 10**6
    assert {(each.facts["step"], each.text("notice")) for each in copies} == {(2, "")}


def test_on_a_full_disk_built_in_data_trains_and_an_upload_works_when_there_is_room(
    room, monkeypatch
):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as disk:
        disk.setattr("explorer.live.serving.scratch.replacing", full)
        visitor = uploader(room, packed_table(1))
        assert "disk is full" in visitor.text("understood") and visitor.facts["step"] == 2
        assert visitor.do("seek", 1).facts["step"] == 1
    assert "own=" in visitor.drop("table.npz", packed_table(1)).do("use-upload").query


def test_pages_work_after_the_system_has_cleared_the_folder(room):
    before = uploader(room, packed_table(1)).do("use-upload")
    shutil.rmtree(room.store.root)
    assert "own=" in uploader(room, packed_table(1, seed=1)).do("use-upload").query
    assert "needs table.npz" in before.do("scaling", "range").text("notice")
    assert room.store.root.stat().st_mode & 0o077 == 0
