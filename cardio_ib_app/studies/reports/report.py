"""A study's files: CSV tables, PNG figures and one self-contained page."""

import base64
import json
from dataclasses import asdict
from importlib import metadata, resources
from pathlib import Path

import jinja2

from cardio_ib_app.files.atomic import replacing
from cardio_ib_app.files.export.results import write_table
from cardio_ib_app.render.wording import RESEARCH_ONLY
from cardio_ib_app.studies.reports.findings import Findings, Picture
from cardio_ib_app.studies.reports.folder import (
    REPORT,
    Contents,
    SavedPicture,
    Table,
    write_contents,
)
from cardio_ib_app.studies.runner.catalogue import method_label
from cardio_ib_app.studies.runner.plan import Plan
from cardio_ib_app.studies.runner.protocol import FULL, SNR_DB, level_label, level_of
from cardio_ib_app.studies.runner.trials import Trial

_DPI = 200


def write_report(findings: Findings, plan: Plan, out: Path) -> None:
    for name, frame in findings.files.items():
        filled = frame.round(6).astype(object).where(frame.notna(), None)
        write_table(filled.to_dict("records"), out / f"{name}.csv")
    images = {}
    for part in findings.parts:
        if isinstance(part, Picture):
            with replacing(out / f"{part.name}.png") as scratch:
                part.figure.savefig(scratch, dpi=_DPI)
                images[part.name] = base64.b64encode(scratch.read_bytes()).decode()
    parts = [*findings.parts, _beat_sets(findings.trials)]
    contents = Contents(
        findings.title,
        findings.question,
        plan.size != FULL,
        [SavedPicture(f"{p.name}.png", p.title, p.note) for p in parts if isinstance(p, Picture)],
        [part for part in parts if isinstance(part, Table) and part.rows],
    )
    write_contents(contents, out)
    template = (resources.files(__package__) / "report.html").read_text("utf-8")
    page = jinja2.Template(template, autoescape=True, undefined=jinja2.StrictUndefined).render(
        findings=findings,
        parts=parts,
        images=images,
        settings=[_settings(trial) for trial in findings.trials if trial.settings],
        quick=contents.is_quick,
        notice=RESEARCH_ONLY,
        versions={name: metadata.version(name) for name in ("cardio-ib", "torch", "numpy")},
    )
    with replacing(out / REPORT) as scratch:
        scratch.write_text(page, "utf-8")


def _beat_sets(trials: list[Trial]) -> Table:
    sets = {
        (spec.anatomy.name, spec.seed): {
            "Anatomy": spec.anatomy.name,
            "Use": use,
            "Nodes": str(spec.anatomy.grid.node_count),
            "Leads": str(len(spec.leads.names)),
            "Beats": str(spec.count),
            "Seed": str(spec.seed),
        }
        for trial in trials
        for use, spec in [
            ("Training, with early stopping", trial.training),
            *(
                (f"Test: {level_label(level_of(test.order) or test.name).lower()}", test.order)
                for test in trial.beat_sets
            ),
        ]
    }
    return Table(
        "Beats and their seeds", f"Test ECGs have {SNR_DB:g} dB of noise.", [*sets.values()]
    )


def _settings(trial: Trial) -> tuple[str, str]:
    others = (f"{key} {value}" for key, value in trial.labels.items() if key != "method")
    values = asdict(trial.settings) | {"recipe": asdict(trial.training.recipe)}
    return f"{method_label(trial.labels['method'])}: {', '.join(others)}", json.dumps(values)
