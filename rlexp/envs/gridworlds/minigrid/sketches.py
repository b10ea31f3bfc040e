"""A strip of frames for reports: the first test episode's start, sub-goals and end."""

from rlexp.core.sketches import Layer, Sketch
from rlexp.core.task import Columns, Suite
from rlexp.envs.gridworlds.minigrid.package import make_native_env
from rlexp.envs.gridworlds.minigrid.rooms import SUBGOALS

_TITLES = ("Ball moved", "Key picked up", "Door open", "Key dropped")


def frame_strip(task_id: str, suite: Suite, steps: Columns) -> list[Sketch]:
    rows = (steps["case"] == suite.cases[0]) & (steps["episode"] == 0)
    actions = steps["action"][rows][1:].astype(int).tolist()
    titles = {0: "Start"} | {
        int(steps[subgoal][rows].argmax()): title
        for subgoal, title in zip(SUBGOALS, _TITLES, strict=True)
        if subgoal in steps and steps[subgoal][rows].any()
    }
    native, strip = make_native_env(task_id), []

    def add_frame(title: str) -> None:
        picture = Layer(kind="image", data=native.get_frame(highlight=False))
        title = f"{title}\nstep {native.step_count}"
        strip.append(Sketch(figure=f"MiniGrid, {suite.cases[0]}", title=title, layers=[picture]))

    native.reset(seed=suite.options["seeds"][0])
    for step, action in enumerate(actions):
        if step in titles:
            add_frame(titles[step])
        reward = native.step(action)[1]
    add_frame("Solved" if reward > 0 else "Not solved")
    return strip
