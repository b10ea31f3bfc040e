"""Runs the manual's examples, every experiment file and the notebook, at a tiny budget."""

import re
import shlex
from pathlib import Path

import nbclient
import nbformat
import pytest

from rlexp.core.files import bundled

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TINY = ["train.steps=600", "train.validations=1", "episodes=1"]
RUNS = {"pong.md": "env=pong agent=q", "gridworlds.md": "env=maze agent=q"}
SHORTENED = {
    "control": "variant=lander_dqn",
    "onboard": "env.tracks.train=circuit_01 env.tracks.validation=circuit_02",
    "racing_ablations": "variant=fov_90",
    "racing_augmentation": "+aug=[mirror,study_dropout]",
    "racing_reference": "variant=ppo_ours",
    "racing_rewards": "variant=steer_deadband",
}


def tiny(line):
    # An untrained agent takes half a minute over MiniGrid's test, which runs on the package.
    quicker = ["suite=validation"] * bool(re.search("minigrid|gridworlds", line))
    return [*TINY, *quicker, "search.trials=2" if "=tune" in line else "seed=0"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "sh")], ids=lambda page: page.name)
def test_the_examples_of_a_page_work(cli, workdir, page):
    (workdir / "tests").symlink_to(ROOT / "tests")
    text = page.read_text("utf-8")
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    pattern = r"With this in `(.*?)`, run `(.*?)`:\s+```yaml\n(.*?)```"
    for name, line, content in re.findall(pattern, text, re.DOTALL):
        (workdir / name).parent.mkdir(parents=True, exist_ok=True)
        (workdir / name).write_text(content)
        lines.append(line)
    run = str(cli(RUNS.get(page.name, "agent=ppo"), *TINY).folder) if "RUN" in text else ""

    for line in (line for line in lines if re.match("python -m rlexp (?!play)", line)):
        words = [run if word == "RUN" else word for word in shlex.split(line, comments=True)[3:]]
        if any(word.startswith("+experiment=") for word in words) and "-m" in words:
            words.append("dry_run=true")  # each experiment file has a test of its own
        trains = "=" in words[0] or words[0].startswith("-") or words[0] == "duel"
        result = cli("", *words, *(tiny(line) if trains else ()))
        assert result.code == 0, f"{line}\n{result}"
    for code in blocks(page, "python"):
        exec(code.replace('"RUN"', repr(run)), {})


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            if anchor:
                titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
                assert anchor in [title.lower().replace(" ", "-") for title in titles], anchor


@pytest.mark.parametrize("name", sorted(p.stem for p in bundled("conf").glob("experiment/*.yaml")))
def test_an_experiment_ends_in_its_report(cli, workdir, request, name):
    if name.startswith("racing"):
        cli("tracks fetch", f"from={request.getfixturevalue('shared') / 'tracks/pacsim'}")
    line = f"-m +experiment={name}"
    if name in SHORTENED:  # a dry run checks every job and eval, and a few of them then run
        assert cli(f"{line} dry_run=true", *tiny(name)).code == 0
    result = cli(f"{line} {SHORTENED.get(name, '')}", *tiny(name))
    assert result.code == 0, result
    (page,) = (workdir / "runs" / name).rglob("report/index.html")
    assert "<table" in page.read_text("utf-8")


def test_the_notebook_runs(workdir):
    notebook = nbformat.read(ROOT / "scripts/results.ipynb", as_version=4)
    for cell in notebook.cells:
        cell.source = cell.source.replace("seed=0,1,2", "seed=0,1 train.steps=2000 episodes=5")
    nbclient.execute(notebook, cwd=str(workdir), timeout=600)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
