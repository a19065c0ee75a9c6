"""Input past a limit is refused in one line that names it, with memory and CPU time capped."""

import gzip
import resource
import subprocess
import sys

import pytest

from hodgerank import InputError
from hodgerank.config import read_settings

DEEP = "[" * 5000 + "]" * 5000
BOMB = (
    "[&a0 [x], " + ", ".join(f"&a{n + 1} [{', '.join([f'*a{n}'] * 10)}]" for n in range(11)) + "]"
)
MERGES = (
    "[&a0 {x: 1}, "
    + ", ".join(f"&a{n + 1} {{<<: [{', '.join([f'*a{n}'] * 30)}]}}" for n in range(7))
    + "]"
)
TOO_DEEP, TOO_LARGE = (
    "nested over 20 levels deep, which is the limit",
    "over 1,000,000 characters with any aliases",
)


def refusal(folder, *arguments):
    """Return the error with which a module fails, given 1 GB of memory and 30 s of CPU time."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    command = [sys.executable, "-m", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap, cwd=folder)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr[-500:]
    return done.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("command", "name", "start", "filling", "message"),
    [
        ("rank", "t.csv.gz", b"", b"x", "10,000,000 characters, which is the limit"),
        (
            "check",
            "t.csv.gz",
            b"date,race_id,horse\n",
            b",",
            "10,000,000 characters, which is the limit",
        ),
        ("rank", "t.json.gz", b'[{"winner": "', b"x", " 10,000,000 characters, which is the limit"),
        (
            "rank",
            "t.csv.gz",
            b'winner,loser\n"',
            b"x" * 1023 + b"\n",
            "line 2: a double quote is opened and not",
        ),
    ],
    ids=["header", "row", "json", "quote"],
)
def test_a_gzipped_line_of_one_and_a_half_gigabytes(
    tmp_path, command, name, start, filling, message
):
    megabyte = gzip.compress(filling * ((1 << 20) // len(filling)))
    (tmp_path / name).write_bytes(gzip.compress(start) + megabyte * 1500)
    assert message in refusal(tmp_path, "hodgerank", command, name)


@pytest.mark.parametrize(
    ("value", "message"), [(DEEP, TOO_DEEP), (BOMB, TOO_LARGE)], ids=["deep", "aliases"]
)
def test_yaml_in_a_file_or_an_option(tmp_path, value, message):
    (tmp_path / "bad.yaml").write_text(f"factors: {value}\n")
    (tmp_path / "empty.yaml").touch()
    assert message in refusal(tmp_path, "hodgerank", "check", "bad.yaml")
    assert message in refusal(
        tmp_path, "hodgerank", "predict", "empty.yaml", "c.csv", "--config", f"factors={value}"
    )
    assert message in refusal(
        tmp_path, "hodgerank", "study", "empty.yaml", "-n", "--config", f"factors={value}"
    )


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (MERGES, TOO_LARGE),
        ("&a [*a]", TOO_DEEP),
        ("[" * 21 + "]" * 21, TOO_DEEP),
        ("x" * 1_000_000, TOO_LARGE),
    ],
    ids=["merges", "cycle", "just too deep", "long"],
)
def test_other_yaml_past_the_limits(tmp_path, value, message):
    (tmp_path / "bad.yaml").write_text(f"factors: {value}\n")
    with pytest.raises(InputError, match=message):
        read_settings(tmp_path / "bad.yaml")
