import secrets
import subprocess

from workers.linux.cgroups import ROOT, Cgroup


def test_removing_a_cgroup_waits_for_what_is_still_ending():
    cgroup = Cgroup(f"forkyard-test-{secrets.token_hex(4)}")
    cgroup.create(2**26, 8)
    with subprocess.Popen(["sleep", "0.3"]) as process:
        cgroup.join(process.pid)
        cgroup.remove()

    assert not [*ROOT.glob(cgroup.name), *ROOT.glob(f"*/{cgroup.name}")]
