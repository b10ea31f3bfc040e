"""Tables across tasks: task by group, the aggregates, and the probability of improvement."""

from collections import Counter
from collections.abc import Iterator, Mapping

from rlexp.core.inputs import describe_keys
from rlexp.core.text import listed
from rlexp.experiment.merges import Merges
from rlexp.reports.aggregates import AGGREGATES
from rlexp.reports.data.benchmark import Benchmark, BenchmarkTask
from rlexp.reports.data.groups import group_by
from rlexp.reports.data.labels import format_steps
from rlexp.reports.statistics import Estimate, MetricFormat, significant_best
from rlexp.reports.tables.notes import agent_notes, command_for, scored
from rlexp.reports.tables.table import (
    Cell,
    Row,
    Section,
    Table,
    csv_statistics,
    make_cells,
    marks_of,
)

ACROSS_TASKS = Section(5, "Across tasks")
INTERVALS = "95% intervals from a bootstrap over each task's seeds."
_MAX_GROUP_COLUMNS = 8


def tables(benchmark: Benchmark) -> Iterator[Table]:
    yield _benchmark_table(benchmark)
    if benchmark.aggregates:
        yield _aggregate_table(benchmark)
    if benchmark.improvements:
        yield _improvement_table(benchmark)


def aggregate_format(benchmark: Benchmark, name: str) -> MetricFormat:
    better, digits = "lower" if name == "optimality_gap" else "higher", benchmark.view.digits
    return MetricFormat(AGGREGATES[name], better, digits=2 if digits is None else digits)


def aggregate_interval(name: str, estimate: Estimate) -> tuple[float, float] | None:
    ends = estimate.interval()
    return (max(ends[0], 0.0), ends[1]) if ends and name == "optimality_gap" else ends


def normalisation(benchmark: Benchmark, of: str = "run") -> str:
    """For a caption or a note: how scores were normalised, and over which tasks."""
    ends = f"its worst {of} and 1 its best"
    if benchmark.view.scores:
        ends = "the low and 1 the high reference score"
    text = f"Normalised on each task, so that 0 is {ends}."
    if flat := [t.label for t in benchmark.comparable_tasks if t not in benchmark.normalised_tasks]:
        text += f" Not aggregated, as all runs score the same: {', '.join(flat)}."
    return f"{text} {omissions(benchmark)}".strip()


def omissions(benchmark: Benchmark) -> str:
    """The tasks and groups that no statistic across tasks includes."""
    notes = []
    if unlike := [task.label for task in benchmark.tasks if not task.is_comparable]:
        notes.append(f"Not compared, as the groups' rewards differ: {', '.join(unlike)}.")
    if gaps := [f"{label} lacks {listed(tasks)}" for label, tasks in benchmark.lacking.items()]:
        more = f"; and {len(gaps) - 8} more" * (len(gaps) > 8)
        notes.append(f"Not aggregated: {'; '.join(gaps[:8])}{more}.")
    return " ".join(notes)


def conditions(benchmark: Benchmark) -> str:
    """The checkpoint, the training budgets, and whatever else differs between tasks."""
    notes = [scored(task.block for task in benchmark.tasks), budgets(benchmark)]
    labels = benchmark.labels
    notes += agent_notes({label: benchmark.groups(label)[0] for label in labels})
    if short := [k for k in labels if any(g.unfinished_fraction for g in benchmark.groups(k))]:
        notes.append(f"Some seeds of {listed(short)} did not finish.")
    by_keys = group_by(labels, lambda label: _unlike_on_tasks(benchmark, label))
    notes += [
        f"From task to task, {listed(own)} differed in {k}." for k, own in by_keys.items() if k
    ]
    return " ".join(notes)


def counted(tasks: list[BenchmarkTask]) -> str:
    return f"{len(tasks)} task{'s' * (len(tasks) != 1)}"


def _benchmark_table(benchmark: Benchmark) -> Table:
    tasks, labels = benchmark.tasks, benchmark.labels
    usual = Counter(task.metric.heading for task in tasks).most_common(1)[0][0]
    table = Table(ACROSS_TASKS, "benchmark", f"{usual} on {counted(tasks)}", ["Task"], labels)
    table.subheadings_are = ""
    names, statistic = [], tasks[0].study.statistic
    lines: list[Mapping[str, Cell]] = []
    for task in tasks:
        names.append(task.label + f": {task.metric.heading}" * (task.metric.heading != usual))
        lines.append(make_cells(task.samples, task.metric, statistic, task.is_comparable))
        table.data += [
            {"task": task.study.task, "group": label, "suite": task.block.suite, "metric": task.key}
            | csv_statistics(task.samples.get(label, []), task.metric)
            | {"best": lines[-1].get(label, Cell()).bold}
            | {"train_steps": task.groups[label].train_steps if label in task.groups else None}
            | {"score_low": task.low, "score_high": task.high}
            for label in labels
        ]
    totals = {AGGREGATES[k]: _aggregate_cells(benchmark, k) for k in ("iqm", "mean")}
    totals = totals if benchmark.aggregates else {}

    if len(labels) > max(_MAX_GROUP_COLUMNS, len(tasks)):  # many groups read better as rows
        table.name_headings, table.headings = ["Group"], [*names, *totals]
        for label in labels:
            cells = [line.get(label, Cell()) for line in (*lines, *totals.values())]
            table.rows.append(Row([label], cells))
    else:
        for task, name, line in zip(tasks, names, lines, strict=True):
            commands = "\n".join(command_for(task.block.records[task.groups[k]]) for k in line)
            table.rows.append(Row([name], [line.get(k, Cell()) for k in labels], "", commands))
        subheading = f"Normalised, over {counted(benchmark.normalised_tasks)}"
        for name, line in totals.items():
            table.rows.append(Row([name], [line.get(k, Cell()) for k in labels], subheading))

    suites = [
        f"{task.block.title} for {task.label}" for task in tasks if task.block.title != "test"
    ]
    table.notes = [
        statistic.legend + _seeds_in_note(table) + f" Suites: {', '.join(suites)}." * bool(suites),
        normalisation(benchmark) if totals else omissions(benchmark),
        conditions(benchmark),
    ]
    table.notes, table.fits_a_column = list(filter(None, table.notes)), True
    return table


def _aggregate_table(benchmark: Benchmark) -> Table:
    title = f"Normalised scores over {counted(benchmark.normalised_tasks)}"
    table = Table(ACROSS_TASKS, "aggregate", title, ["Group"], list(AGGREGATES.values()))
    columns = [_aggregate_cells(benchmark, name) for name in AGGREGATES]
    for label, estimates in benchmark.aggregates.items():
        table.rows.append(Row([label], [column[label] for column in columns]))
        for name, estimate in estimates.items():
            low, high = aggregate_interval(name, estimate) or (None, None)
            place = {"group": label, "statistic": name}
            table.data.append(place | {"value": estimate.value, "low": low, "high": high})
    table.notes = [
        INTERVALS + _seeds_in_note(table),
        normalisation(benchmark),
        conditions(benchmark),
    ]
    table.fits_a_column = True
    return table


def _aggregate_cells(benchmark: Benchmark, name: str) -> dict[str, Cell]:
    metric, cells = aggregate_format(benchmark, name), {}
    estimates = {label: own[name] for label, own in benchmark.aggregates.items()}
    best = significant_best(estimates, metric.better)
    for label, estimate in estimates.items():
        spread = metric.plus_minus(estimate.margin, estimate.seeds)
        if (ends := aggregate_interval(name, estimate)) and ends != estimate.interval():
            spread = metric.bracket(ends)
        marks = marks_of([benchmark.failures(label)])
        is_best = label == best and not marks
        cells[label] = Cell(metric.text(estimate.value), spread, estimate.seeds, is_best, marks)
    return cells


def _improvement_table(benchmark: Benchmark) -> Table:
    labels = list(dict.fromkeys(label for label, _ in benchmark.improvements))
    title = f"Probability of improvement over {counted(benchmark.comparable_tasks)}"
    table = Table(ACROSS_TASKS, "improvement", title, ["Group"], [f"over {k}" for k in labels])
    table.bold_means = "the interval lies above one half"
    table.hides_seeds = table.fits_a_column = True
    metric, cells = aggregate_format(benchmark, "mean"), {}
    for (label, other), (value, ends) in benchmark.improvements.items():
        marks, spread = marks_of([benchmark.failures(label)]), metric.bracket(ends) if ends else ""
        is_better = bool(ends and ends[0] > 0.5 and not marks)
        cells[label, other] = Cell(metric.text(value), spread, 0 if ends else 1, is_better, marks)
        low, high = ends or (None, None)
        table.data.append(
            {"group": label, "other": other, "value": value, "low": low, "high": high}
        )
    table.rows = [Row([k], [cells.get((k, other), Cell("")) for other in labels]) for k in labels]
    note = "The chance that a run of the row's group beats one of the column's on a random task, "
    note += "with its 95% interval. A tie counts half."
    if len(labels) < len(benchmark.complete):
        note += f" Of {len(benchmark.complete):,} groups, the {len(labels)} best by IQM."
    table.notes = list(filter(None, [note, omissions(benchmark), conditions(benchmark)]))
    return table


def _seeds_in_note(table: Table) -> str:
    """Where all rows have as many seeds, a few words replace the column."""
    counts = {row.seeds for row in table.rows} - {0}
    table.hides_seeds = len(counts) == 1
    return f" Seeds: {counts.pop()}." if table.hides_seeds else ""


def budgets(benchmark: Benchmark) -> str:
    steps = {
        task.label: {
            k: format_steps(g.train_steps) for k, g in task.groups.items() if g.train_steps
        }
        for task in benchmark.tasks
    }

    def describe(own: dict[str, str]) -> str:
        usual, *others = sorted(group_by(own, own.__getitem__).items(), key=lambda p: -len(p[1]))
        exceptions = "; ".join(f"{listed(labels, 3)}: {budget}" for budget, labels in others[:4])
        return usual[0] + f" ({exceptions}{'; ...' * (len(others) > 4)})" * bool(others)

    alike = group_by((task for task in steps if steps[task]), lambda task: describe(steps[task]))
    each = [f"{budget} on {', '.join(tasks)}" for budget, tasks in alike.items()]
    return f"Training steps: {'; '.join(each if len(each) > 1 else alike) or 'none'}."


def _unlike_on_tasks(benchmark: Benchmark, label: str) -> str:
    """The agent's code, and the settings of it that were given. Its defaults go with the task."""
    first, *others = groups = benchmark.groups(label)
    given = sorted({key for g in groups for key in g.typed_keys if key.startswith("agent.")})
    keys = [
        key for key in given if any(g.settings.get(key) != first.settings.get(key) for g in others)
    ]
    merges, facts = Merges(group.newest.folder for group in groups), first.newest.inputs["agent"]
    code = [key for g in others for key in merges.conflicts(facts, g.newest.inputs["agent"])]
    return listed([*keys, *describe_keys(list(dict.fromkeys(code)))])
