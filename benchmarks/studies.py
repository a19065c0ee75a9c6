"""Time whole studies through `hodgerank study`, in turns with another checkout if one is given.

    python benchmarks/studies.py --release FOLDER
    python benchmarks/studies.py britain job-a-window --repeats 5

Each study starts in a new folder. The first round, which fills the caches, is not counted.
"""

import argparse
import os
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[1]
SHARED = Path(os.environ.get("HODGERANK_SHARED", ROOT.parent / "shared"))
EXAMPLES = ["football", "nfl", "tennis", "formula-one", "hong-kong", "britain-ireland"]


def example(name: str) -> dict:
    settings = yaml.safe_load((ROOT / "examples" / f"{name}.yaml").read_text())
    return settings | {"results": str(SHARED / settings["results"].removeprefix("../shared/"))}


def all_studies() -> dict[str, dict]:
    britain = {
        "results": str(SHARED / "data/racing/britain-ireland.csv.gz"),
        "train": ["2023-07-01", "2024-12-31"],
        "holdout": ["2025-01-01", "2025-12-31"],
    }
    search = {"decay_days": [90, 180, 360, 720], "floor": [1, 2]}
    sixty_days = {"train": ["2025-06-01", "2025-06-30"], "holdout": ["2025-07-01", "2025-07-30"]}
    return {
        "simulated": {"seed": 0},
        "britain": britain,
        "search": britain | {"search": search},
        "job-a-window": britain | sixty_days | {"windows_per_job": 1},
        **{name: example(name) for name in EXAMPLES},
        "football-win": {
            key: value for key, value in example("football").items() if key != "markets"
        },
    }


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(checkout: Path, settings: dict) -> tuple[float, float]:
    """Run a study on two cores, and return its wall and CPU seconds."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "study.yaml").write_text(yaml.safe_dump(settings))
        command = [checkout / "envs/run", "hodgerank", "study", "study.yaml", "--cores", "2"]
        cpu_before = cpu_seconds()
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return time.perf_counter() - start, cpu_seconds() - cpu_before


def main() -> None:
    studies = all_studies()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", help=f"any of {', '.join(studies)}")
    parser.add_argument("--release", type=Path, help="another checkout")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    checkouts = [ROOT, args.release.resolve()] if args.release else [ROOT]

    for checkout in checkouts:
        timed(checkout, studies["formula-one"])
    print("study: median wall seconds (CPU seconds) here, and in the release")
    for name in args.studies or studies:
        rounds = [[timed(each, studies[name]) for each in checkouts] for _ in range(args.repeats)]
        figures = []
        for runs in zip(*rounds, strict=True):
            wall, cpu = (statistics.median(values) for values in zip(*runs, strict=True))
            figures.append(f"{wall:.1f} ({cpu:.1f})")
        print(f"{name}: {', '.join(figures)}", flush=True)


if __name__ == "__main__":
    main()
