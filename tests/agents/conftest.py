import pytest

from rlexp.core.task import Setup


@pytest.fixture(scope="session")
def learner_for(configure):
    """The learner of a command line, after some calls of `advance`."""

    def make(line, advances=0, *, cores=1, seed=0, total_steps=10**6):
        config = configure(line)
        setup = Setup(config.agent.num_envs, config.reward, config.aug, cores=cores)
        env = config.env.make_env(setup)
        env.reset(seed=0)
        learner = config.agent.learner(env, seed, total_steps, "cpu")
        for _ in range(advances):
            learner.advance()
        return learner

    return make
