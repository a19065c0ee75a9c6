"""Checking, without running them, that shell commands use only options, settings and scripts that
exist.
"""

import functools
import shlex
from itertools import groupby

from manual.pages import ROOT
from snakemake.cli import get_argument_parser

from hodgerank.cli import build_parser
from hodgerank.config import Config

snakemake_parser = functools.cache(get_argument_parser)
OUR_FOLDERS = ("benchmarks/", "docs/", "envs/run", "examples/", "tests/", ".ci/")


def simple_commands(script):
    """The words of each command, without comments and redirections."""
    for line in script.replace("\\\n", " ").splitlines():
        words = shlex.shlex(line, posix=True, punctuation_chars=True)
        words.whitespace_split = True
        for is_operator, command in groupby(words, lambda word: set(word) <= set("();<>|&")):
            if not is_operator:
                yield list(command)


def check_commands(script):
    for words in simple_commands(script):
        for word in words:
            assert not word.startswith(OUR_FOLDERS) or any(ROOT.glob(word)), f"there is no {word}"
        if words[0] in (
            "cd",
            "git",
            "pip",
            "micromamba",
        ):  # here hodgerank is a folder or an environment
            continue
        if "hodgerank" in words:
            options = parsed(build_parser(), words[words.index("hodgerank") + 1 :])
            check_snakemake(getattr(options, "options", []))
        elif "snakemake" in words:
            check_snakemake(words[words.index("snakemake") + 1 :])
        for name in (
            word for word in words if word.startswith(OUR_FOLDERS) and word.endswith(".py")
        ):
            for option in (word.partition("=")[0] for word in words if word.startswith("--")):
                assert f'"{option}"' in (ROOT / name).read_text(), f"{name} has no option {option}"


def check_snakemake(words):
    for setting in (words and getattr(parsed(snakemake_parser(), words), "config", None)) or []:
        assert setting.partition("=")[0] in Config.model_fields, f"there is no setting {setting}"


def parsed(parser, words):
    try:
        return parser.parse_args(words)
    except SystemExit as stop:
        assert not stop.code, f"{parser.prog} refuses: {shlex.join(words)}"
