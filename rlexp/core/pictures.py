"""How the axes of a picture are read."""

MAX_GRID_SIDE = 25  # of MiniGrid's largest grid; a larger array is more likely a camera's


def picture_layout(shape: tuple[int, ...]) -> tuple[int, int, int, int]:
    """A shape of two to four axes as (leading channels, height, width, trailing channels).

    With three axes, two equal neighbours are the height and width. Failing that, the shorter of
    the outer axes holds the channels.
    """
    if len(shape) == 2:
        return 1, shape[0], shape[1], 1
    if len(shape) == 4:  # stacked frames in colour
        return shape[0], shape[1], shape[2], shape[3]
    first, middle, last = shape
    channels_last = first == middle or (middle != last and last <= first)
    return (1, first, middle, last) if channels_last else (first, middle, last, 1)
