"""The length of a step, and the limit on delays."""

from typing import Annotated

from pydantic import Field

from rlexp.core.settings import NonNegative

STEP_S = 0.04
MAX_DELAY_S = 0.6
HISTORY = round(MAX_DELAY_S / STEP_S) + 1  # steps for which poses and commands are kept

Delay = Annotated[NonNegative, Field(le=MAX_DELAY_S)]
