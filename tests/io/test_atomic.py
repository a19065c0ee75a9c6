import os

import pytest

from hodgerank.io.atomic import written_aside


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), written_aside(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_links_and_pipes_are_written_through_not_replaced(tmp_path):
    link, pipe = tmp_path / "link", tmp_path / "pipe"
    link.symlink_to("target")
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    for path in (link, pipe):
        with written_aside(path) as scratch:
            scratch.write_text("new")
    assert link.is_symlink() and (tmp_path / "target").read_text() == "new"
    assert os.read(reader, 9) == b"new"
    os.close(reader)
