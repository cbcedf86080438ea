import importlib
import shutil
import sys

import pytest

from skerry_engine.kernels import caching

HELPER = """
from numba import njit

@njit(inline="always")
def step(x):
    return x + {}
"""
KERNEL = """
from numba import int64
from cached_helper import step
from skerry_engine.kernels.simd import kernel

@kernel(int64)
def stepped(x):
    return step(x)
"""


@pytest.fixture
def imported(tmp_path, monkeypatch):
    """Imports the kernel afresh, and gives its value at 0 and whether it came from the cache."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    (tmp_path / "cached_kernel.py").write_text(KERNEL)

    def imported(step):
        (tmp_path / "cached_helper.py").write_text(HELPER.format(step))
        importlib.invalidate_caches()
        stepped = importlib.import_module("cached_kernel").stepped
        del sys.modules["cached_kernel"], sys.modules["cached_helper"]
        return stepped(0), bool(stepped.stats.cache_hits)

    return imported


def test_a_changed_helper_or_another_release_is_compiled_again(imported, monkeypatch):
    assert [imported(1), imported(1), imported(2)] == [(1, False), (1, True), (2, False)]
    monkeypatch.setattr(caching, "__version__", "99")
    assert [imported(2), imported(2)] == [(2, False), (2, True)]


def test_where_nothing_is_writable_a_cache_is_read_but_not_needed(imported, monkeypatch, tmp_path):
    def refuse(*_, **__):
        raise PermissionError

    imported(1)
    monkeypatch.setattr("os.makedirs", refuse)  # permissions would not stop root
    assert imported(1) == (1, True)
    shutil.rmtree(tmp_path / "__pycache__")
    assert [imported(1), imported(1)] == [(1, False), (1, False)]
    (tmp_path / "__pycache__").touch()  # which can't be read either
    assert imported(1) == (1, False)
