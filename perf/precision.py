"""May LIME run in a lower precision by default?

    python perf/precision.py [--dtype bfloat16] [--suite photos] [--limit 20] [--device cuda]

Only if its mean separation stays within 0.005 of float32, and 95% of images within 0.02.
"""

import argparse

import duckrabbit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dtype", default="bfloat16")
    parser.add_argument("--suite", default="photos")
    parser.add_argument("--limit", type=int, default=20)
    parser.add_argument("--device")
    arguments = parser.parse_args()
    exact, lower = (
        duckrabbit.evaluate(
            f"lime,dtype={dtype}", arguments.suite, limit=arguments.limit, device=arguments.device
        ).scores
        for dtype in ("float32", arguments.dtype)
    )
    change = lower["separation"] - exact["separation"]
    close = (change.abs() <= 0.02).mean()
    print(f"Mean separation moves by {change.mean():+.4f}; {close:.0%} of images stay within 0.02.")
    print(f"Speed-up: {exact['seconds'].mean() / lower['seconds'].mean():.2f}x")
    print("Allowed." if abs(change.mean()) <= 0.005 and close >= 0.95 else "Not allowed.")


if __name__ == "__main__":
    main()
