"""`oddrow fit`, `oddrow score` and `oddrow update`."""

import sys
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from oddrow.cli.commands.scan import Outputs
from oddrow.cli.options import Columns, File, MethodName, Reading, Tuning, make_plan
from oddrow.cli.paths import check_paths
from oddrow.cli.resources import Memory, Resources
from oddrow.cli.terminal import inert, tell
from oddrow.errors import InputError

if TYPE_CHECKING:
    from oddrow.detectors.base import Detector

Model = Annotated[Path, Option("--model", metavar="PATH", help="The model file.")]
_known = partial(Option, rich_help_panel="What is known about the rows", show_default=False)


@dataclass(frozen=True)
class Knowledge:
    normal: Annotated[
        bool, _known("--normal", help="All rows are normal: new ones get p-values.")
    ] = False
    false_alarm_rate: Annotated[
        float | None, _known(help="With --normal: the share of normal rows to flag; 0.01.")
    ] = None
    false_discovery_rate: Annotated[
        float | None, _known(help="With --normal: the share of a batch's flags that may be false.")
    ] = None
    label: Annotated[
        str | None, _known(metavar="COLUMN", help="Learn from this column: 1 marks an outlier.")
    ] = None

    def rates(self) -> dict[str, Any] | None:
        given = {"alpha": self.false_alarm_rate, "fdr": self.false_discovery_rate}
        rates = {name: rate for name, rate in given.items() if rate is not None}
        if rates and not self.normal:
            raise InputError("A rate of false flags needs rows known to be normal; add --normal.")
        return rates if self.normal else None


def fit(
    file: File,
    *,
    model: Model,
    method: MethodName = "",
    tuning: Tuning,
    knowledge: Knowledge,
    columns: Columns,
    reading: Reading,
    resources: Resources,
    outputs: Outputs,
) -> None:
    """Scan a table and save the model, to score other rows with later."""
    from oddrow.api.scan import run_scan
    from oddrow.large.exact.neighbors import has_exact_scores
    from oddrow.persistence.files import model_lock, save
    from oddrow.review.decisions import Decisions

    check_paths([model, outputs.output, outputs.report], file, outputs.decisions)
    outputs.check(file)
    has_labels = (knowledge.label or outputs.decisions) and not knowledge.normal
    plan = make_plan(method or ("supervised" if has_labels else "auto"), tuning, columns, reading)
    plan = replace(plan, label=knowledge.label, normal=knowledge.rates())
    if resources.scheduler and has_exact_scores(plan.detector()):
        raise InputError(
            "This model would hold every row, and a cluster never gathers them; "
            "fit it without --scheduler, or use auto, isolationforest or cbod."
        )
    decisions = Decisions.load(outputs.decisions) if outputs.decisions else None
    result = run_scan(file, plan, resources.memory, resources.scheduler, decisions)
    with model_lock(model):
        save(result.detector, model)
    tell(f"Wrote {model}")
    outputs.deliver(result)


def score(
    file: File, *, model: Model, reading: Reading, resources: Resources, outputs: Outputs
) -> None:
    """Judge rows by a saved model. With - as FILE, each row is answered as it arrives."""
    from oddrow.api.score import open_model, run_score

    outputs.check(file, model)
    detector = open_model(model)
    waits_for_all = outputs.as_json or outputs.output or outputs.report or resources.scheduler
    if file == "-" and not waits_for_all:
        _answer_arrivals(detector, reading, outputs)
    else:
        options = reading.options()
        outputs.deliver(run_score(file, detector, options, resources.memory, resources.scheduler))


def update(file: File, *, model: Model, reading: Reading, memory: Memory = None) -> None:
    """Add rows to a saved model of auto, cbod, tod, hdoutliers, zscore or controlchart."""
    from oddrow.api.score import run_update

    detector, rows = run_update(file, model, reading.options(), memory)
    tell(f"Added {rows:,} rows to {model}. Cut: {detector.cut_.description}.")


def _answer_arrivals(detector: "Detector", reading: Reading, outputs: Outputs) -> None:
    """Echo each row with its score, flag, verdict and reason, in JSON Lines if it came so."""
    from oddrow.api.score import score_arrivals
    from oddrow.export.rows import csv_safe
    from oddrow.review.decisions import Decisions

    if getattr(detector, "fdr", None):
        tell("A false-discovery rate needs the whole batch; rows are cut at the false-alarm rate.")
    decisions = Decisions.load(outputs.decisions) if outputs.decisions else None
    rows = flagged = 0
    told = set()
    for result in score_arrivals(detector, reading.options()):
        result = result if decisions is None else result.with_decisions(decisions)
        for warning in () if rows else result.blind_spots:
            tell(warning)
        for issue in result.issues:
            if (issue.kind, issue.column) not in told:
                told.add((issue.kind, issue.column))
                tell(issue.message)
        frame = result.to_frame()
        source = result.table.source
        if source and source.format in ("json", "jsonl"):
            _emit(frame.write_ndjson())
        else:
            _emit(csv_safe(frame).write_csv(include_header=not rows))
        rows, flagged = rows + result.row_count, flagged + len(result.flagged_rows)
    tell(f"{rows:,} rows, {flagged:,} flagged")
    if outputs.fail_on_outliers and flagged:
        raise Exit(1)


def _emit(lines: str) -> None:
    if sys.stdout.isatty():
        lines = "\n".join(map(inert, lines.split("\n")))
    sys.stdout.buffer.write(lines.encode())
    sys.stdout.buffer.flush()
