import errno
import importlib.util
import sys

import numba
import pytest
from numba.core import caching


def load(folder):
    if not (path := folder / "doubling.py").exists():
        path.write_text("from edge.jit import kernel\n@kernel\ndef double(x):\n    return 2 * x\n")
    spec = importlib.util.spec_from_file_location("doubling", path)
    module = sys.modules["doubling"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.double


@pytest.mark.parametrize(
    ("owner", "method"), [(caching.IndexDataCacheFile, "save"), (caching._CacheLocator, "ensure_cache_path")]
)
def test_a_kernel_runs_when_its_cache_cannot_be_written(owner, method, tmp_path, monkeypatch):
    refused = []

    def refuse(*_):
        refused.append(method)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(owner, method, refuse)
    assert load(tmp_path)(4) == 8
    assert refused


def zeroed(data):
    start = len(data) // 20
    return data[:start] + bytes(400) + data[start + 400 :]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[: len(data) // 2], zeroed])
def test_a_damaged_cache_is_compiled_again_and_mended(suffix, damage, tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    load(tmp_path)(1)
    (cached,) = tmp_path.rglob(f"*.{suffix}")
    cached.write_bytes(damage(cached.read_bytes()))
    for hits in (0, 1):
        double = load(tmp_path)
        assert double(4) == 8
        assert double.stats.cache_hits.total() == hits
