#!/usr/bin/env python3
"""Times gpuowl beside a clFFT-based squaring, GMP and PRPLL, and draws time per iteration against exponent.

Needs a build with -DGPUOWL_TESTS=ON, and matplotlib for the chart.
"""

import argparse
import csv
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import geometric_mean

# Microseconds per iteration, by exponent.
Times = dict[int, float]

EXPONENTS = "6972593,20996011,37156667,57885161,76000021,82589933,136279841,149447533,332192831"
COLOURS = {"gpuowl": "#0072b2", "PRPLL": "#d55e00", "clFFT": "#009e73", "GMP": "#777777"}


def run(command: list[str], folder: Path | str | None = None) -> str:
    """A program that fails leaves gaps in its column, and the others' times are kept."""
    sys.stderr.write(f"{shlex.join(command)}\n")
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        sys.stderr.write(f"{done.stdout}{command[0]} FAILED with exit code {done.returncode}\n")
    return done.stdout


def read_times(text: str, column: str = "microseconds") -> Times:
    return {
        int(row["exponent"]): float(row[column]) for row in csv.DictReader(text.splitlines()) if row[column]
    }


def time_gpuowl(build: Path, exponents: str, transform: str) -> Times:
    with tempfile.TemporaryDirectory() as folder:
        run(
            [str(build / "gpuowl"), "-bench", exponents, "-transform", transform, "-csv", "bench.csv"], folder
        )
        table = Path(folder, "bench.csv")
        if not table.exists():
            sys.exit("gpuowl gave no times to compare with")
        return read_times(table.read_text())


def time_baseline(build: Path, name: str, exponents: str) -> Times:
    return read_times(run([str(build / "tools" / "time_baselines"), name, exponents]))


def time_prpll(program: Path, exponents: str, arguments: list[str]) -> Times:
    """PRPLL checks and reports after two blocks of a PRP test, and again when it stops. With no log step
    or proof point in between, the last report covers neither compilation nor a save."""
    times: Times = {}
    for exponent in exponents.split(","):
        iterations = "20000" if int(exponent) < 50_000_000 else "10000"
        if int(exponent) > 350_000_000:
            iterations = "1000"
        command = [str(program), "-prp", exponent, "-iters", iterations, "-log", iterations, "-proof", "1"]
        command += ["-block", "200" if iterations == "1000" else "1000"]
        for entry in arguments:
            only_for, words = re.findall(r"^(?:(\d+):)?(.*)", entry)[0]
            if only_for in ("", exponent):
                command += shlex.split(words)
        with tempfile.TemporaryDirectory() as folder:
            output = run(command, folder)
        if checked := re.search(rf" OK +{iterations} [0-9a-f]{{16}} +([\d.]+) ", output):
            times[int(exponent)] = float(checked[1])
        else:
            print(f"{output}PRPLL gave no checked result for {exponent}", file=sys.stderr)
    return times


def measure(options: argparse.Namespace) -> dict[str, Times]:
    build, exponents = options.build.resolve(), options.exponents
    # GMP needs only one core of the CPU, so it runs while the others take turns on the GPU.
    with ThreadPoolExecutor() as pool:
        gmp = None if options.no_baselines else pool.submit(time_baseline, build, "gmp", exponents)
        results = {"gpuowl": time_gpuowl(build, exponents, options.transform)}
        if options.prpll:
            results["PRPLL"] = time_prpll(options.prpll.resolve(), exponents, options.prpll_arguments)
        if gmp:
            results |= {"GMP": gmp.result(), "clFFT": time_baseline(build, "clfft", exponents)}
        return results


def write_csv(results: dict[str, Times], path: Path) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["exponent", *COLOURS])
        for exponent in sorted(results["gpuowl"]):
            writer.writerow([exponent, *(results.get(name, {}).get(exponent) for name in COLOURS)])


def print_ratios(results: dict[str, Times]) -> None:
    for name, times in results.items():
        ratios = [time / results["gpuowl"][exponent] for exponent, time in times.items()]
        if name != "gpuowl" and ratios:
            print(f"{name} takes {geometric_mean(ratios):.2f} times as long, and at least {min(ratios):.2f}")


def draw(results: dict[str, Times], title: str, path: Path) -> None:
    """GMP is thousands of times slower, so it gets a panel of its own above the GPU programs."""
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, NullFormatter

    figure = Figure(figsize=(7.5, 6), layout="constrained")
    cpu_axes, gpu_axes = figure.subplots(2, sharex=True, height_ratios=[1, 3])
    for name, times in results.items():
        if not times:
            continue
        axes = cpu_axes if name == "GMP" else gpu_axes
        points = sorted(times.items())
        millions, microseconds = [point[0] / 1e6 for point in points], [point[1] for point in points]
        label = "GMP, one CPU core" if name == "GMP" else name
        axes.loglog(millions, microseconds, "o-", markersize=4, color=COLOURS[name], label=label)
    for axes, steps in ((cpu_axes, [1]), (gpu_axes, [1, 2, 5])):
        for axis, subdivisions in ((axes.xaxis, [1, 2, 5]), (axes.yaxis, steps)):
            axis.set_major_locator(LogLocator(subs=subdivisions))
            axis.set_major_formatter("{x:,.10g}")
            axis.set_minor_formatter(NullFormatter())
        axes.grid(color="#dddddd")
        if axes.lines:
            axes.legend()
    cpu_axes.set_title(title)
    gpu_axes.set_xlabel("exponent, in millions")
    figure.supylabel("microseconds per iteration (lower is faster)", fontsize="medium")
    # Text stays text, and the same data give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "gpuowl"}):
        figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build")
    parser.add_argument("--exponents", default=EXPONENTS, metavar="P,P,...")
    parser.add_argument("--transform", choices=["auto", "fp64", "integer"], default="auto")
    parser.add_argument("--prpll", type=Path, help="a PRPLL binary; left out if not given")
    parser.add_argument(
        "--prpll-arguments",
        action="append",
        default=[],
        metavar="[P:]ARGUMENTS",
        help="for exponent P or for all; may be repeated",
    )
    parser.add_argument("--no-baselines", action="store_true", help="leave out clFFT and GMP")
    parser.add_argument("--csv", type=Path, default=Path("speed.csv"), help="where the times go")
    parser.add_argument("--chart", type=Path, default=Path("speed.svg"))
    parser.add_argument("--title", default="Time per iteration")
    parser.add_argument(
        "--redraw", action="store_true", help="measure nothing, and draw the existing CSV file"
    )
    options = parser.parse_args()

    if not options.redraw:
        write_csv(measure(options), options.csv)
    table = options.csv.read_text()
    results = {name: read_times(table, name) for name in COLOURS}
    print(table, end="")
    print_ratios(results)
    draw(results, options.title, options.chart)


if __name__ == "__main__":
    main()
