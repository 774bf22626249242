"""The process among others: control groups, OpenMP's settings, daemon threads and descriptors."""

import math
import os
import subprocess
import sys
from pathlib import Path

import pytest

from dpso_support import needs_two_cores
from support import run_python, sample
from swarmlf import SGD, _core, load

PLAIN = {name: value for name, value in os.environ.items() if "OMP_" not in name}
JOB = "system.slice/slurmstepd.scope/job_7"
needs_openmp = pytest.mark.skipif(not _core.has_openmp, reason="needs OpenMP")


@pytest.mark.parametrize(
    ("groups", "files", "limits"),
    [
        ("0::/\n", {"cpu.max": "150000 100000", "memory.max": "4096"}, (1.5, 4096)),
        ("0::/\n", {"cpu.max": "max 100000", "memory.max": "max"}, (math.inf, math.inf)),
        (
            f"0::/{JOB}/step_0/user/task_0\n",
            {
                f"{JOB}/cpu.max": "400000 100000",
                f"{JOB}/memory.max": "4096",
                f"{JOB}/step_0/memory.max": "8192",
                f"{JOB}/step_0/user/task_0/memory.max": "max",
                "system.slice/other/memory.max": "1",
            },
            (4, 4096),
        ),
        (
            "9:memory:/slurm/job_7/step_0\n4:cpu,cpuacct:/slurm/job_7\n1:name=systemd:/a:b\n",
            {
                "memory/memory.limit_in_bytes": "9223372036854771712",
                "memory/slurm/job_7/memory.limit_in_bytes": "4096",
                "cpu,cpuacct/cpu.cfs_quota_us": "-1",
                "cpu,cpuacct/cpu.cfs_period_us": "100000",
                "cpu,cpuacct/slurm/job_7/cpu.cfs_quota_us": "200000",
                "cpu,cpuacct/slurm/job_7/cpu.cfs_period_us": "100000",
            },
            (2, 4096),
        ),
        # A container sees the host's path, but its own group at the root.
        ("9:memory:/docker/abc\n", {"memory/memory.limit_in_bytes": "4096"}, (math.inf, 4096)),
        ("", {}, (math.inf, math.inf)),
    ],
)
def test_the_tightest_control_group_counts(tmp_path, groups, files, limits):
    contents = {f"sys/fs/cgroup/{name}": f"{text}\n" for name, text in files.items()}
    for name, text in (contents | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert _core.group_limits(tmp_path) == limits


@needs_openmp
@pytest.mark.parametrize(
    "setting", [{"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "cores"}, {"OMP_PLACES": "sockets"}]
)
def test_binding_threads_leaves_all_the_cores(setting):
    script = "from swarmlf import _core; print(_core.available_cores(), _core.default_threads())"
    assert run_python(script, env=PLAIN | setting).split() == [str(_core.available_cores())] * 2


@needs_openmp
@needs_two_cores
def test_threadpool_limits_are_heeded():
    script = """
        import numpy as np, psutil, swarmlf, threadpoolctl

        def new_threads():
            before = psutil.Process().num_threads()
            matrix = np.random.default_rng(0).normal(size=(500, 400))
            swarmlf.SGD(epochs=2).fit(swarmlf.Ratings.from_dense(matrix)).recommend()
            return psutil.Process().num_threads() - before

        with threadpoolctl.threadpool_limits(1):
            print(new_threads())
        print(new_threads() > 0)
    """
    assert run_python(script, env=PLAIN).split() == ["0", "True"]


@needs_openmp
@needs_two_cores
@pytest.mark.parametrize("loaded_first", [False, True])
def test_a_spare_team_sleeps_during_a_fit_if_libgomp_came_first(loaded_first):
    script = f"""
        import ctypes
        if {loaded_first}:
            ctypes.CDLL("libgomp.so.1", ctypes.RTLD_GLOBAL)
        import psutil, swarmlf
        from dpso_support import ratings, wait_until

        count, data = psutil.Process().num_threads, ratings()
        before = count()
        spare = {loaded_first} * swarmlf._core.available_cores()
        watch = lambda row: wait_until(lambda: min(count() - before, 1) == min(spare, 1))
        swarmlf.SGD(epochs=1, n_threads=1).fit(data, callback=watch)
        print(wait_until(lambda: count() == before))
    """
    assert run_python(script, env=PLAIN, cwd=Path(__file__).parent) == "True\n"


@pytest.mark.parametrize(
    "work",
    [
        "swarmlf.PLFA().fit(data)",
        "swarmlf.SGD().fit(data, callback=lambda row: time.sleep(0.001))",
        "swarmlf.PSLF(n_workers=1).fit(data)",
        "model.recommend(), model.predict(data), model.similar_items()",
        "swarmlf.Ratings(data.users.astype(object) + 0.0, data.items.astype(str), data.values)",
        "model.save(sys.argv[1]), swarmlf.load(sys.argv[1])",
        "swarmlf.read(sys.argv[1] + '.csv')",
    ],
)
def test_daemon_threads_let_the_process_exit(tmp_path, work):
    (tmp_path / "file.csv").write_text("".join(f"u{k},{k % 7},4\n \n" for k in range(5000)))
    script = f"""
        import sys, threading, time, numpy as np, swarmlf
        data = swarmlf.Ratings.from_dense(np.random.default_rng(0).normal(size=(300, 200)))
        model = swarmlf.SGD(epochs=1).fit(data)
        swarmlf.read(sys.argv[1] + ".csv")

        def serve():
            while True:
                {work}

        for _ in range(3):
            threading.Thread(target=serve, daemon=True).start()
        time.sleep(0.2)
        print("leaving")
    """
    assert run_python(script, tmp_path / "file") == "leaving\n"


@pytest.mark.parametrize("output", ["/dev/stdout", "/dev/fd/1", "link.csv"])
def test_a_descriptor_is_appended_to(tmp_path, output):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    (tmp_path / "link.csv").symlink_to("/dev/stdout")
    script = f"import numpy, swarmlf._files as f; f.write_table({{'a': numpy.ones(1)}}, {output!r})"
    with log.open("a") as stream:
        subprocess.run([sys.executable, "-c", script], stdout=stream, cwd=tmp_path, check=True)
    assert log.read_text() == "earlier\na\n1\n"


def test_a_model_goes_through_a_named_pipe(tmp_path):
    pipe, copy = tmp_path / "pipe", tmp_path / "copy"
    os.mkfifo(pipe)
    model = SGD(epochs=1).fit(sample()[0])
    with copy.open("wb") as stream, subprocess.Popen(["cat", pipe], stdout=stream):
        model.save(pipe)
    assert pipe.is_fifo()
    assert load(copy).predict(1, 2) == model.predict(1, 2)
