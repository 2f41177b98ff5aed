"""The size of a large table's report, and the seconds until Chromium can use it."""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from playwright.sync_api import Browser, sync_playwright

import oddrow


def table_with_errors(rows: int) -> pl.DataFrame:
    """Ten columns of numbers, with enough wrong cells to fill the list of a million rows."""
    rng = np.random.default_rng(0)
    cells = rng.normal(50, 5, (rows, 10)).round(2)
    wrong = rng.choice(rows, max(1, rows // 400), replace=False)
    cells[wrong, rng.integers(10, size=len(wrong))] *= rng.uniform(3, 100, len(wrong))
    return pl.DataFrame(cells)


def seconds_to_open(browser: Browser, report: Path) -> tuple[float, float]:
    """Until the findings are listed, and until the first one's picture is drawn."""
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        started = time.perf_counter()
        page.goto(report.as_uri(), wait_until="commit")
        page.locator(".finding").first.wait_for()
        listed = time.perf_counter() - started
        page.locator("#row-plot .main-svg").first.wait_for()
        return listed, time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    chromium = shutil.which("chromium") or parser.error("chromium is not on PATH; install it")
    result = oddrow.scan(table_with_errors(rows))
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        report = Path(folder) / "report.html"
        result.to_html(report)
        browser = playwright.chromium.launch(executable_path=chromium)
        listed, drawn = np.median([seconds_to_open(browser, report) for _ in range(3)], axis=0)
        megabytes = report.stat().st_size / 1e6
    print("| rows | flagged | MB | seconds to the list | seconds to its picture |")
    print("|---|---|---|---|---|")
    counts = f"{rows:,} | {len(result.flagged_rows):,}"
    print(f"| {counts} | {megabytes:.1f} | {listed:.2f} | {drawn:.2f} |")


if __name__ == "__main__":
    main()
