import pytest


@pytest.fixture
def train(cli):
    """Trains the run that the words describe, and returns its folder and its test results."""

    def run(*words):
        result = cli(" ".join(words))
        return result.folder, result.summary["suites"]

    return run


@pytest.fixture
def refusal(cli):
    """The message with which a command is refused."""

    def run(line):
        result = cli(line)
        assert result.code == 2
        return result.err

    return run
