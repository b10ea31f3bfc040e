import io

import numpy as np
import pandas as pd

from rlexp.core.csv_writer import append_columns, csv_text


def test_rows_may_lack_keys_and_no_text_becomes_a_formula():
    rows = [{"a": "=1+1", "b": float("nan")}, {"a": "-2", "@c": "x,y", "b": None}]
    assert csv_text(rows) == "a,b,'@c\n'=1+1,,\n-2,,\"x,y\"\n"


def test_arrays_are_written_as_pandas_writes_them():
    rng, count = np.random.default_rng(0), 12_000
    numbers = rng.normal(size=count) * 10.0 ** rng.integers(-20, 20, count)
    numbers[:3] = np.nan, np.inf, -0.0
    columns = {
        "case": np.array(["a", 'b "c"'] * (count // 2), object),
        "double": numbers,
        "single": numbers.astype(np.float32),
        "whole": np.arange(count),
        "flag": numbers > 0,
    }
    file = io.StringIO()
    append_columns(file, columns)
    append_columns(file, columns)
    twice = pd.concat([pd.DataFrame(columns)] * 2)
    assert file.getvalue() == twice.to_csv(index=False, lineterminator="\n")
