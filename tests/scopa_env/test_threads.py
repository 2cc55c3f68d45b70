import builtins
import io
import os

from scopa_env.threads import cores


def test_all_cores_means_those_of_the_containers_quota(monkeypatch):
    quota, exists, real_open = "/sys/fs/cgroup/cpu.max", os.path.exists, builtins.open
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(32), raising=False)
    monkeypatch.setattr(os.path, "exists", lambda path: path == quota or exists(path))

    def read(path, *rest, **keywords):
        return io.StringIO("300000 100000") if path == quota else real_open(path, *rest, **keywords)

    monkeypatch.setattr(builtins, "open", read)
    assert cores() == 3
