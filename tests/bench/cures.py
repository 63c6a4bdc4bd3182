"""Measures how many of ONNX's node tests `fix` cures. docs/benchmarks.md has the method."""

import argparse
import random
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import node_tests
import onnx
from fixing import check_drop_in, list_on_cpu, name_failure, run_fix, start_farm


def try_test(test, toolchain, farm):
    """One word for how it ended, and the rewrites."""
    folder = farm.folder / test.name
    folder.mkdir()
    onnx.save(test.model, folder / "model.onnx")
    outcome = run_fix(folder, "model.onnx", test.inputs, toolchain, farm, "--no-fallback")
    rewrites = [change["rewrite"] for change in outcome["changes"]]
    ending = name_failure(outcome)
    if not ending:
        is_right = check_drop_in(folder, test.inputs, test.outputs, toolchain)
        ending = "cured" if is_right and not list_on_cpu(folder) else "denied"
    if ending != "works":
        print(f"{toolchain} {test.name}: {ending}", *rewrites, flush=True)
    return ending, rewrites


def measure(tests, toolchain, folder):
    with start_farm(folder, toolchain) as farm, ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda test: try_test(test, toolchain, farm), tests))
    counts = Counter(ending for ending, _ in results)
    failing = counts["cured"] + counts["remains"] + counts["denied"]
    cures = [rewrites for ending, rewrites in results if ending == "cured"]
    left = Counter(
        test.op for test, (ending, _) in zip(tests, results, strict=True) if ending == "remains"
    )
    print(
        f"\n{toolchain}: of {len(tests)} tests, {counts['works']} work,",
        f"and {counts['unjudged']} cannot be judged",
    )
    print(
        f"{len(cures)} of {failing} that fail are cured,",
        f"and the check denies {counts['denied']} more",
    )
    print(f"{cures.count(['convert-version'])} cures only convert the version")
    print(f"{sum('one-matrix' in rewrites for rewrites in cures)} use one-matrix")
    print(
        "What remains:", ", ".join(f"{op} {count}" for op, count in left.most_common()), flush=True
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("toolchains", nargs="+", help="full ids")
    parser.add_argument("--sample", type=int, help="how many tests to draw")
    parser.add_argument("--seed", type=int, default=15)
    parser.add_argument("--only", nargs="+", help="names of tests")
    parser.add_argument("--keep", type=Path, help="a new folder that keeps each test's files")
    options = parser.parse_args()
    tests = [test for test in node_tests.list_tests() if test.name in (options.only or [test.name])]
    if options.sample:
        tests = random.Random(options.seed).sample(tests, options.sample)
    with tempfile.TemporaryDirectory() as scratch:
        for toolchain in options.toolchains:
            folder = Path(options.keep or scratch).resolve() / toolchain.replace(":", "_")
            folder.mkdir(parents=True)
            measure(tests, toolchain, folder)


if __name__ == "__main__":
    main()
