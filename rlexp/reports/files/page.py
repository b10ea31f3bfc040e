"""The report as one HTML page, which needs no other file and runs no script."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2

from rlexp.reports.contents import Part
from rlexp.reports.files.folder import ReportFolder
from rlexp.reports.reading.study import Study

_MAIN = ("python", "rlexp", "torch", "stable-baselines3", "gymnasium", "numba", "numpy")


def render_page(
    parts: Mapping[Study, Sequence[Part]], notes: Sequence[str], folder: ReportFolder
) -> str:
    """The figures must already have been added to `folder`."""

    def embedded(name: str) -> str:
        return base64.b64encode(folder.files[f"{name}.png"]).decode()

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    return templates.get_template("page.html").render(
        title=folder.path.resolve().parent.name,
        studies=parts,
        notes=notes,
        embedded=embedded,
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
        parts += [f"{name} {each.versions[name]}" for name in _MAIN if name in each.versions]
        parts += [f"git commit {each.git_commit}"] * bool(each.git_commit)
        lines.append(", ".join(str(part) for part in parts if part))
    return list(dict.fromkeys(lines))
