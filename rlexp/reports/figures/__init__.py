"""`choosing` makes each figure a `Chart` of plain data; `drawing` and `sketches` draw it."""
