import pytest
import torch

from rlexp.experiment.training import Trainer

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


@pytest.mark.parametrize(
    ("line", "at_least"),
    [
        ("env=cartpole agent=ppo", 400),
        ("env=cartpole agent=dqn", 400),
        ("env=pendulum agent=sac", -250),
        ("env=pendulum agent=ppo", -300),
    ],
)
def test_it_learns_on_a_gpu_and_its_checkpoint_opens_without_one(cli, spawn, line, at_least):
    result = cli(f"{line} device=cuda")
    assert result.summary["hardware"]["gpu"]
    assert result.summary["suites"]["test"]["return"] > at_least
    process = spawn(f"{line} train.steps=1100 init_from={result.folder}", CUDA_VISIBLE_DEVICES="")
    assert "Run folder" in process.communicate()[0]


def test_a_run_that_starts_on_a_gpu_resumes_on_the_cpu(cli, monkeypatch):
    line, log = "env=pendulum agent=sac train.steps=2000 train.checkpoint_s=0", Trainer._log

    def log_then_stop(self, validate):
        log(self, validate)
        if self.env.steps >= 1200:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "_log", log_then_stop)
        assert cli(f"{line} device=cuda").code == 130
    assert cli(f"{line} device=cpu train.checkpoint_s=60").summary["steps"] == 2000
