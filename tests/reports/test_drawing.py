import numpy as np
import pytest

from rlexp.reports.figures.chart import Panel
from rlexp.reports.figures.curves import Series
from rlexp.reports.figures.drawing import lines


@pytest.mark.parametrize(("longest", "scale"), [(5e3, "linear"), (2e8, "log")])
def test_curves_of_very_unlike_lengths_share_a_logarithmic_axis(longest, scale):
    ones = np.ones(2)
    curves = {f"{end}": Series(np.array([end / 2, end]), *[ones] * 4) for end in (1e3, longest)}
    assert lines([Panel(curves, "Return")], list(curves), 1, False).axes[0].get_xscale() == scale
