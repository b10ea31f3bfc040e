"""The report as one HTML page, which needs no other file and runs no script."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2

from rlexp.reports.contents import Part
from rlexp.reports.reading.study import Study


def render_page(parts: Mapping[Study, Sequence[Part]], notes: Sequence[str], folder: Path) -> str:
    """The figures must already lie in `folder`."""

    def embedded(name: str) -> str:
        return base64.b64encode((folder / f"{name}.png").read_bytes()).decode()

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    return templates.get_template("page.html").render(
        title=folder.resolve().parent.name,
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
        parts += [f"{library} {version}" for library, version in each.versions.items()]
        lines.append(", ".join(str(part) for part in parts if part))
    return list(dict.fromkeys(lines))
