"""Looks for faults that a pack hides, by running the public models with and without packs."""

import argparse
import tempfile
from pathlib import Path

import corpus
from measuring import Settings
from npu_rows import describe_differences, submit

from support.program import TEST_MODELS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("toolchain")
    parser.add_argument("models", nargs="*", help="all, unless some are named")
    options = parser.parse_args()
    models = corpus.list_models(TEST_MODELS, *options.models)
    with tempfile.TemporaryDirectory() as scratch:
        settings = Settings(TEST_MODELS, Path(scratch), runs=1, peer_seconds=0)
        with_packs, packed = submit(settings, models, options.toolchain)
        without, alone = submit(settings, models, options.toolchain, "--no-pack")
    others = sum(result["verdict"] != "pass" for _, result in alone.values())
    print(f"{len(alone)} cases, of which {others} do not pass alone")
    print(f"{with_packs:.0f} s with packs, {without:.0f} s without")
    print(describe_differences(packed, alone))


if __name__ == "__main__":
    main()
