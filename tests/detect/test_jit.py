import errno
import importlib.util

import pytest
from numba.core import caching


@pytest.mark.parametrize(
    ("owner", "method"), [(caching.IndexDataCacheFile, "save"), (caching._CacheLocator, "ensure_cache_path")]
)
def test_a_kernel_runs_when_its_cache_cannot_be_written(owner, method, tmp_path, monkeypatch):
    refused = []

    def refuse(*_):
        refused.append(method)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(owner, method, refuse)
    path = tmp_path / "doubling.py"
    path.write_text("from edge.jit import kernel\n@kernel\ndef double(x):\n    return 2 * x\n")
    spec = importlib.util.spec_from_file_location("doubling", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    assert module.double(4) == 8
    assert refused
