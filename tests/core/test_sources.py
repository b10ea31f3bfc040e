import os
import subprocess
import sys

from rlexp.core.sources import code_digest, syntax_digest


def test_only_the_syntax_tree_of_a_module_and_its_imports_counts(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "mine.py").write_text("def f():\n    from errors import GAIN\n    return GAIN\n")

    def digest_with(helper):
        (tmp_path / "errors.py").write_text(helper)
        os.utime(tmp_path / "errors.py", ns=(len(helper), hash(helper) % 10**18))
        return code_digest("mine")

    plain = digest_with("GAIN = 1\n")
    assert digest_with('"""Words."""\n\nGAIN = (1)  # more words\n') == plain
    assert digest_with("GAIN = 2\n") != plain


def test_a_cached_kernel_notices_an_edit_to_a_function_in_another_file(tmp_path):
    header = "from rlexp.core.jit import kernel\n"
    (tmp_path / "outer.py").write_text(
        f"{header}from callee import gain\n@kernel\ndef f(x):\n    return gain() * x\n"
    )
    script = "import outer; print(outer.f(1), sum(outer.f.stats.cache_hits.values()))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}

    def value_and_cache_hits(gain):
        (tmp_path / "callee.py").write_text(f"{header}@kernel\ndef gain():\n    return {gain}\n")
        command = [sys.executable, "-c", script]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert [value_and_cache_hits(gain) for gain in (2, 2, 3)] == [
        ["2", "0"],
        ["2", "1"],
        ["3", "0"],
    ]


def test_a_digest_is_the_one_that_python_3_11_to_3_13_all_give(tmp_path):
    (tmp_path / "a.py").write_text('class A:\n    def f(x, *y):\n        return f"{x:{y}.2f} é"\n')
    assert syntax_digest(tmp_path / "a.py")[:12] == "fa9b31de5965"
