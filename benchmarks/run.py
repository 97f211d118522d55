"""Time gr-svrdoa beside its baselines on one core, and print a Markdown table.

A ratio is the baseline's time over ours, both from this run.
"""

import argparse
import itertools
import os
import re
from pathlib import Path

GROUPS = (
    "covariance",
    "svr_cfa",
    "one_call",
    "music",
    "sources",
    "wideband",
    "simulator",
    "flowgraph",
    "peers",
    "scanner",
    "beam",
    "command",
    "listening",
    "mapping",
    "advice",
)
SLOW_GROUPS = ("live", "display", "memory", "map_errors", "advice_gains", "towns")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS + SLOW_GROUPS, default=GROUPS)
    parser.add_argument("--elements", nargs="+", type=int, default=[5])
    parser.add_argument("--snapshots", nargs="+", type=int, default=[30, 1024])
    parser.add_argument("--target", help="a vector target, such as AVX2; by default the best")
    parser.add_argument(
        "--all", action="store_true", help="3 to 64 elements, and 8 to 1e6 snapshots"
    )
    chosen = parser.parse_args()
    if chosen.all:
        chosen.elements, chosen.snapshots = [3, 5, 8, 16, 64], [8, 30, 1024, 1_000_000]

    # Before NumPy loads: one core, and the BLAS kernel that suits this processor.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    os.environ["GR_CONF_LOG_LOG_FILE"] = "stderr"
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    if chosen.target == "AVX2":
        os.environ["OPENBLAS_CORETYPE"] = "Haswell"

    import advising
    import by_command
    import hunting
    import in_flowgraph
    import mapping
    import on_numpy
    from threadpoolctl import threadpool_info
    from timing import HEADER

    from gnuradio import svrdoa

    if chosen.target:
        svrdoa.set_vector_target(chosen.target)
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1]
    blas = [f"{p['version']} {p['architecture']}" for p in threadpool_info() if "architecture" in p]
    print(*processor, f"kernels on {svrdoa.vector_target()}", f"OpenBLAS {blas}\n", sep="; ")
    print(HEADER)

    sizes = [(elements,) for elements in chosen.elements]
    shapes = list(itertools.product(chosen.elements, chosen.snapshots))
    cases = {"covariance": shapes, "flowgraph": shapes, "peers": shapes}
    for group in chosen.only:
        plain = (advising, by_command, hunting, mapping)
        home = next(each for each in (*plain, on_numpy, in_flowgraph) if hasattr(each, group))
        for arguments in [()] if home in plain else cases.get(group, sizes):
            for result in getattr(home, group)(*arguments):
                print(result.row(), flush=True)


if __name__ == "__main__":
    main()
