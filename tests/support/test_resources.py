import pytest

from oddrow.support import resources

LAYOUTS = {
    "0::/jobs/mine\n": {
        "jobs/memory.max": "5000",
        "jobs/mine/memory.max": "max",
        "jobs/mine/cpu.max": "50000 100000",
        "cpu.max": "max 100000",
        "other/memory.max": "1",
    },
    "4:memory:/jobs/mine\n2:cpu,cpuacct:/jobs\n0::/\n": {
        "memory/jobs/mine/memory.limit_in_bytes": "5000",
        "memory/memory.limit_in_bytes": "9223372036854771712",
        "cpu,cpuacct/jobs/cpu.cfs_quota_us": "50000",
        "cpu,cpuacct/jobs/cpu.cfs_period_us": "100000",
        "cpu,cpuacct/cpu.cfs_quota_us": "-1",
        "cpu,cpuacct/cpu.cfs_period_us": "100000",
    },
}


@pytest.mark.parametrize("membership", LAYOUTS)
def test_the_limits_of_its_own_control_group_hold(membership, tmp_path, monkeypatch):
    for name, content in (LAYOUTS[membership] | {"own": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(resources, "MEMBERSHIP", tmp_path / "own")
    monkeypatch.setattr(resources, "GROUPS", tmp_path)
    monkeypatch.setattr(resources, "_cpu_quota", resources._cpu_quota.__wrapped__)
    assert (resources.free_memory(), resources.core_count()) == (5000, 1)
