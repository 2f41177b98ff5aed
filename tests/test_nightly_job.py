"""The commands on the manual's page, run by a shell for three nights."""

import re
import shlex
import subprocess
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from command import COMMAND

PAGE = (Path(__file__).parent.parent / "docs" / "nightly.md").read_text(encoding="utf-8")
FIT, NIGHT = re.findall(r"^```sh\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)
SHOPS = [f"{letter * 3}ton" for letter in "ABCDEFGHJKLM"]


def sales(days):
    rng, sizes = np.random.default_rng(days[0]), np.geomspace(200, 9000, len(SHOPS))
    rows = [
        (date(2030, 1, 7) + timedelta(day), shop, size * 1.004**day * (1 + (day % 7 == 5)))
        for day in days
        for shop, size in zip(SHOPS, sizes, strict=True)
    ]
    frame = pl.DataFrame(rows, ["day", "shop", "sales"], orient="row")
    return frame.with_columns((frame["sales"] * rng.normal(1, 0.03, len(rows))).round(2))


def test_the_nightly_job(tmp_path):
    def run(commands, name, rows):
        rows.write_csv(tmp_path / name)
        script = f'oddrow() {{ {shlex.join(COMMAND)} "$@"; }}\n{commands}'
        return subprocess.run(["sh", "-c", script], cwd=tmp_path, capture_output=True, text=True)

    assert run(FIT, "history.csv", sales(range(75))).returncode == 0
    saturday = run(NIGHT, "tonight.csv", sales([75]))
    assert saturday.returncode == 0 and "Added 12 rows" in saturday.stderr

    model = (tmp_path / "sales.oddrow").read_bytes()
    again = run(NIGHT, "tonight.csv", sales([75]))
    assert again.returncode == 1 and "loaded twice" in again.stdout

    halved = pl.col("sales") / (1 + (pl.col("shop") == "FFFton"))
    sunday = run(NIGHT, "tonight.csv", sales([76]).with_columns(halved))
    assert sunday.returncode == 1 and "1 flagged" in sunday.stdout and "FFFton" in sunday.stdout
    assert (tmp_path / "sales.oddrow").read_bytes() == model
