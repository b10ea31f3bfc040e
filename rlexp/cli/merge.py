"""`runs merge`: declare two versions of a task or an agent to be the same."""

from rlexp.core.errors import InputError
from rlexp.core.inputs import describe_keys
from rlexp.core.text import listed
from rlexp.experiment.folder import find_runs
from rlexp.experiment.merges import Merges, add_merges
from rlexp.reports.data.records import Record, read_record


def merge(first: str, second: str) -> None:
    """Each names a run, or a folder of runs of one version."""
    sides = [[read_record(folder) for folder in find_runs(name)] for name in (first, second)]
    records = [record for side in sides for record in side]
    if len(tasks := sorted({record.task for record in records})) > 1:
        raise InputError(f"These runs are of different tasks: {listed(tasks)}. Merge one task's.")
    merges = Merges(record.folder for record in records)
    ours, theirs = _facts(first, sides[0], merges), _facts(second, sides[1], merges)
    if not (differences := merges.conflicts(ours, theirs)):
        print("These runs already count as one version. Seeds pool where the settings are equal.")
        return
    if "format:" in differences:
        raise InputError(
            "Runs of 0.1.0 cannot be merged with later ones, since their inputs were not "
            "recorded. Train those seeds again."
        )
    for record in records:
        add_merges(record.folder, [(key, ours[key], theirs[key]) for key in differences])
    print(f"Merged two versions that differ in: {listed(describe_keys(differences))}.")
    if any(key.startswith("behaviour:") for key in differences):
        print("They behaved differently on the same seeded rollout, and tables will say so.")
    print("To undo this, delete merged.json in the folders of these runs.")


def _facts(name: str, records: list[Record], merges: Merges) -> dict[str, str]:
    facts: dict[str, str] = {}
    for record in records:
        own = record.inputs["agent"] | record.inputs["task"]
        if merges.conflicts(own, facts):
            raise InputError(
                f"{name} holds several versions. Name the folder of one, such as "
                f"{record.folder.path.parent}"
            )
        facts |= own
    return facts
