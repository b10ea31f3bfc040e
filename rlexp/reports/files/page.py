"""The report as one HTML page, which needs no other file and runs no script."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from rlexp.reports.data.study import Study
from rlexp.reports.tables.table import Section, Table

_LIBRARIES = ("python", "rlexp", "torch", "stable-baselines3", "gymnasium", "numba", "numpy")


class Image(NamedTuple):
    section: Section
    name: str
    caption: str
    files: dict[str, bytes]  # by suffix


def render_page(
    folder: Path,
    tables: Mapping[Study, Sequence[Table]],
    images: Mapping[Study, Sequence[Image]],
    notes: Sequence[str],
    earlier_figures: Sequence[str],
) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return templates.get_template("page.html").render(
        title=folder.resolve().parent.name,
        tables=tables,
        images=images,
        notes=notes,
        earlier=[folder / name for name in earlier_figures if name.endswith(".png")],
        provenance=_provenance,
    )


def _provenance(study: Study) -> list[str]:
    """What the results cost, and on what they were made."""
    runs = [run.summary for group in study.groups for run in group.finished]
    evals = [record.summary for group in study.groups for record in group.evals]
    cpu_minutes = sum(run.cpu_seconds for run in runs) / 60
    lines = [
        f"Groups: {len(study.groups):,}. Finished runs: {len(runs):,}, which took "
        f"{cpu_minutes:,.1f} CPU-minutes. Evals: {len(evals):,}."
    ]
    for each in runs or evals:
        parts = [each.hardware.get("processor"), each.hardware.get("gpu")]
        parts += [f"{name} {each.versions[name]}" for name in _LIBRARIES if name in each.versions]
        parts += [f"git commit {each.git_commit}"] * bool(each.git_commit)
        lines.append(", ".join(str(part) for part in parts if part))
    return list(dict.fromkeys(lines))
