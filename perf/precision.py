"""May LIME run in a lower precision by default?

    python perf/precision.py [--dtype bfloat16] [--suite photos] [--limit 20] [--device cuda]

Only if its mean separation stays within 0.005 of float32, and 95% of images within 0.02.
"""

import argparse

import duckrabbit

HEADER = (
    "| Suite | Images | Change in the mean | Within 0.02 | Speed-up | Allowed |\n"
    "|---|--:|--:|--:|--:|---|"
)


def row(dtype: str, suite: str, model: str | None, limit: int, device: str | None) -> str:
    exact, lower = (
        duckrabbit.evaluate(f"lime,dtype={each}", suite, model, limit, device, checks=False).scores
        for each in ("float32", dtype)
    )
    change = (lower["separation"] - exact["separation"]).dropna()
    close = change.abs() <= 0.02
    # The median, since the first images hold the device's warm-up.
    gain = exact["seconds"].median() / lower["seconds"].median()
    allowed = len(lower) == len(exact) and abs(change.mean()) <= 0.005 and close.mean() >= 0.95
    return (
        f"| {suite} | {len(change)} | {change.mean():+.4f} | {close.sum()} | {gain:.2f}x | "
        f"{'yes' if allowed else 'no'} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dtype", default="bfloat16")
    parser.add_argument("--suite", default="photos")
    parser.add_argument("--model")
    parser.add_argument("--limit", type=int, default=20)
    parser.add_argument("--device")
    print(HEADER, row(**vars(parser.parse_args())), sep="\n")


if __name__ == "__main__":
    main()
