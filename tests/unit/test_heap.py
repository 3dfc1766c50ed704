"""Each in a process of its own, since they change the whole process."""

import os
import platform
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")

PRELUDE = """
import threading, psutil, edge
from edge.unit import heap
def megabytes(): return psutil.Process().memory_info().rss / 1e6
"""


def printed(script, environment=os.environ):
    output = subprocess.check_output([sys.executable, "-c", PRELUDE + script], env=environment, timeout=600)
    return [float(word) for word in output.split()]


def test_what_a_thread_has_freed_goes_back_to_the_system():
    [kept] = printed("""
heap.use_one_heap()
bytearray(30_000_000)  # from now on malloc takes blocks of this size from a heap
before = megabytes()
thread = threading.Thread(target=lambda: [b"x" * 8_000_000 for _ in range(6)])
thread.start()
thread.join()
heap.return_freed()
print(megabytes() - before)
""")
    assert kept < 5


def test_onnxruntime_keeps_no_record_and_starts_no_uploader(tmp_path):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    environment = inherited | {"HOME": str(tmp_path), "OPENBLAS_NUM_THREADS": "1"}
    assert printed("edge.Detector(); print(psutil.Process().num_threads())", environment) == [1]
    assert not [path for path in tmp_path.rglob("*") if "onnxruntime" in str(path.relative_to(tmp_path))]
