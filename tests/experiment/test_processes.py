"""No job hangs or dies in silence, and no process outlives its command."""

import resource
import signal
import subprocess
import sys
import time

import psutil
import pytest

# It strikes after the rollout's 2 × 512 steps, unless `after` says otherwise.
FAULTS = """
import ctypes, subprocess, sys, time
calls = 0
def strike(fault=None, after=1100):
    global calls
    calls += 1
    if fault and calls > after:
        if fault in ("sleep", "spin"):
            subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])
            Path("struck").touch()
        {
            "sleep": lambda: time.sleep(300),
            "spin": lambda: ctypes.PyDLL(None).sleep(300) + ctypes.PyDLL(None).sleep(300),
            "segfault": lambda: ctypes.string_at(0),
            "exit": lambda: sys.exit(0),
            "hard_exit": lambda: os._exit(0),
        }[fault]()
    return 1
"""
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks a supervisor")


@pytest.fixture
def start(project, spawn, workdir):
    project.path = workdir
    project.task("strike(**self.options)", FAULTS)
    return lambda more: spawn(f"{project.line} train.steps=2000 {more}")


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    ("more", "number"),
    [
        ("-m env.kwargs.fault=spin", signal.SIGKILL),
        ("-m env.kwargs.fault=sleep", signal.SIGTERM),
        ("env.kwargs.fault=spin", signal.SIGTERM),
        ("env.kwargs.fault=sleep env.kwargs.after=0", signal.SIGKILL),
    ],
)
def test_everything_ends_with_the_launcher(start, workdir, more, number):
    launcher = start(more)
    while not (workdir / "struck").exists():
        assert launcher.poll() is None, launcher.communicate()[0]
        time.sleep(0.05)
    family = psutil.Process(launcher.pid).children(recursive=True)
    launcher.send_signal(number)
    launcher.wait(timeout=60)
    for _ in range(300):
        time.sleep(0.1 * any(map(is_alive, family)))
    assert len(family) > 2 and not [p.cmdline() for p in family if is_alive(p)]


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("segfault", "SIGSEGV"),
        ("exit", "called exit"),
        ("hard_exit", "exited with code 0"),
        ("sleep", "in <lambda> (shop.py"),
    ],
)
def test_a_lone_run_that_dies_or_stalls_is_named(start, project, workdir, fault, said):
    if fault == "sleep":  # compile first, which on a busy machine outlasts stall_s
        project.train(f"root={workdir.with_name(workdir.name + '-first')}")
    process = start(f"env.kwargs.fault={fault}" + " stall_s=8" * (fault == "sleep"))
    output = process.communicate(timeout=120)[0]
    assert process.returncode == 1 and said in output and "Traceback" not in output
    assert '"failed"' in next(workdir.rglob("summary.json")).read_text()


def test_a_sweep_names_each_such_job_and_finishes_the_rest(start):
    process = start("-m env.kwargs.fault=segfault,exit,hard_exit,null env.kwargs.after=5")
    output = process.communicate(timeout=120)[0]
    assert process.returncode == 1 and output.count(": failed") == 3
    assert "fault=null after=5 seed=0: finished" in output.replace("kwargs.", "")
    assert all(said in output for said in ("SIGSEGV", "called exit", "exited with code 0"))


DOUBLING = "env:\n  kwargs:\n    a0: xx\n" + "".join(
    f"    a{k + 1}: ${{.a{k}}}${{.a{k}}}\n" for k in range(34)
)
SEARCH = "search:\n  space:\n    reward.goal: {low: 1, high: 1000}\n"


@pytest.mark.parametrize(
    ("line", "said"),
    [
        (f"env=cartpole agent=ppo agent.hidden=[{','.join(['16384'] * 32)}]", "GB"),
        ("env=maze agent=q env.file=/dev/zero", "no plain file"),
        ("agent=pursuit env.tracks.test=/dev/zero", "no track"),
        ("env=cartpole agent=q +experiment=doubling", "refer to each other"),
        ("-m env=maze agent=q +experiment=search", "largest reward"),
        ("env=minigrid agent=q episodes=1000000", "limit"),
        ("env=gym env.id=shop:Shop-v0 agent=dqn", "limit"),
    ],
)
def test_absurd_sizes_are_refused_under_a_cap_on_memory_and_time(project, line, said):
    project.task(1, "Shop.observation_space = gym.spaces.Discrete(10**10)")
    project.write("experiment/doubling.yaml", DOUBLING)
    project.write("experiment/search.yaml", SEARCH)

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (3 * 2**30,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    command = [sys.executable, "-m", "rlexp", *line.split(), "--config-dir", "."]
    done = subprocess.run(command, cwd=project.path, capture_output=True, text=True, preexec_fn=cap)
    assert done.returncode == 2 and said in done.stderr and done.stderr.count("\n") == 1
    assert not (project.path / "runs").exists()
