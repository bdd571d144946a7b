"""What the Firecracker driver asks for, and makes of the answers, with no Firecracker."""

import dataclasses
import shutil

import pytest

from forkyard.config import MIB, config
from tests.runtimes.firecracker_stand_in import ENDED, PAUSED, RUNNING, Fault, StandIn
from workers.runtimes.microvm import Firecracker, driver, firecracker
from workers.runtimes.microvm.driver import Launch, Monitor, Shape

DRIVER = Firecracker()
SHAPE = Shape(vcpus=3, ram_mb=256, layers=2)
DRIVES = [driver.DISK, driver.layer_path(0), driver.layer_path(1)]
ARGUMENTS = driver.kernel_arguments(DRIVER, 128, ["a" * 32, "b" * 32], ["b" * 32])
LAUNCH = Launch("abc", 1234, SHAPE, None, ARGUMENTS)


@pytest.fixture
def jail(tmp_path):
    """Starts a stand-in in a jail that holds the given files."""
    made = []

    def make(*names):
        root = tmp_path / str(len(made)) / "root"
        root.mkdir(parents=True)
        made.append(stand_in := StandIn(root, driver.API_SOCKET))
        for name in names:
            stand_in.file(name).touch()
        return stand_in, Monitor(root.parent)

    yield make
    for stand_in in made:
        stand_in.close()


@pytest.fixture
def booted(jail):
    stand_in, monitor = jail(driver.KERNEL, driver.INITRAMFS, *DRIVES)
    DRIVER.boot(monitor, LAUNCH)
    return stand_in, monitor


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """Points the settings at two programs that print the given banners."""

    def name(*banners):
        paths = {each: tmp_path / f"{each}-v1" for each in ("firecracker", "jailer")}
        for path, banner in zip(paths.values(), banners, strict=False):
            path.write_text(f"#!/bin/sh\necho {banner}\n")
            path.chmod(0o755)
        monkeypatch.setattr(firecracker, "config", lambda: dataclasses.replace(config(), **paths))
        monkeypatch.setattr(driver, "kvm_problem", lambda: None)
        return paths

    return name


def test_a_boot_gives_the_guest_its_shape_and_one_disk_that_honours_flushes(booted, programs):
    stand_in, _ = booted
    told = stand_in.config

    assert stand_in.state == RUNNING
    assert told["machine"] == {"vcpu_count": 3, "mem_size_mib": 256, "track_dirty_pages": True}
    assert told["boot_source"] == {
        "kernel_image_path": driver.KERNEL,
        "initrd_path": driver.INITRAMFS,
        "boot_args": ARGUMENTS,
    }
    drives = told["drives"].values()
    assert [drive["path_on_host"] for drive in drives] == DRIVES
    assert [drive["cache_type"] for drive in drives if not drive["is_read_only"]] == ["Writeback"]
    assert [drive["is_read_only"] for drive in drives] == [False, True, True]
    # A root device would be mounted in place of the initramfs.
    assert not any(drive["is_root_device"] for drive in drives)

    # The relay listens where the guest's call is sent, in the folder that the jailer enters.
    programs("Firecracker v1.16.1", "Jailer v1.16.1")
    confinement = DRIVER.confinement(LAUNCH)
    assert confinement["wire"] == told["vsock"]["uds_path"] + "_52"
    assert confinement["root"] == "firecracker-v1/abc/root"
    assert "--uid 1234 --gid 1234" in " ".join(confinement["command"])
    assert "--no-seccomp" not in confinement["command"]


def test_a_snapshot_loads_paused_in_a_fresh_jail_and_can_be_saved_again(booted, jail):
    source, monitor = booted
    for _ in range(2):
        DRIVER.pause(monitor)
        DRIVER.save(monitor, SHAPE, source.file(driver.NEXT_MEMORY))
        DRIVER.resume(monitor)
        state = monitor.saved_state()
        assert (source.state, source.snapshot_type) == (RUNNING, "Diff")
        assert source.file(driver.NEXT_MEMORY).stat().st_size == 256 * MIB

        copy, monitor = jail(driver.SAVED_MEMORY, *DRIVES)
        copy.file(driver.SAVED_STATE).write_bytes(state)
        DRIVER.load(monitor)
        # That includes tracking what changes, without which the next snapshot would be wrong.
        assert (copy.state, copy.config) == (PAUSED, source.config)
        DRIVER.resume(monitor)
        source = copy


def test_refusals_and_deaths_are_errors_that_name_the_request(booted, jail):
    _, running = booted
    with pytest.raises(OSError, match=r"PUT /machine-config: not while the microVM is running$"):
        DRIVER.boot(running, LAUNCH)
    with pytest.raises(OSError, match="PUT /snapshot/create: not while the microVM is running"):
        DRIVER.save(running, SHAPE, None)

    _, half_set_up = jail(driver.KERNEL, driver.INITRAMFS, driver.DISK)
    with pytest.raises(OSError, match=r'PUT /drives/drive1: "/layer-0" is not in the jail$'):
        DRIVER.boot(half_set_up, LAUNCH)
    with pytest.raises(OSError, match="PUT /snapshot/load: only a fresh process"):
        DRIVER.load(half_set_up)

    stand_in, empty = jail()
    with pytest.raises(OSError, match='PUT /snapshot/load: "/saved-state" is not in the jail'):
        DRIVER.load(empty)
    assert stand_in.state == ENDED
    with pytest.raises(OSError, match="did not answer PATCH /vm"):
        DRIVER.resume(empty)


@pytest.mark.parametrize(
    "answer",
    [
        b"\xff\xfe\r\n",
        b"HTTP/1.1 200 \r\n\r\n[]",
        b"HTTP/1.1 400 \r\n\r\n" + b"[" * 9000,
        b'HTTP/1.1 400 \r\n\r\n{"fault_message": "\\u001b\\ud800\\n' + b"x" * 3000 + b'"}',
    ],
    ids=["not HTTP", "no fault", "deep", "long"],
)
def test_a_senseless_answer_is_a_short_printable_error(booted, answer):
    stand_in, monitor = booted
    stand_in.canned = answer

    with pytest.raises(OSError, match="PATCH /vm") as raised:
        DRIVER.pause(monitor)

    assert len(str(raised.value)) < 400
    assert str(raised.value).isprintable()


@pytest.mark.parametrize(
    ("request_line", "body", "fault"),
    [
        ("PUT /vm", {"state": "Paused"}, "no such route"),
        ("PUT /vsock", {"guest_cid": 3}, "missing in the body: uds_path"),
        ("PUT /vsock", {"guest_cid": 3, "uds_path": "v", "port": 1}, "in the body: port"),
        ("PUT /vsock", {"guest_cid": 2, "uds_path": "v"}, "guest_cid cannot be 2"),
        ("PUT /vsock", {"guest_cid": 3, "uds_path": None}, "uds_path must be a str"),
        ("PUT /machine-config", {"vcpu_count": True, "mem_size_mib": 1}, "cannot be True"),
        ("PUT /actions", {"action_type": "InstanceStart"}, "no kernel"),
    ],
)
def test_the_stand_in_is_strict(jail, request_line, body, fault):
    with pytest.raises(Fault, match=fault):
        jail()[0].take(request_line, body)


@pytest.mark.parametrize(
    ("banners", "problem"),
    [
        (["Firecracker v1.15.9", "Jailer v1.15.9"], "1.15.9 is too old"),
        (["Firecracker v1.17.0", "Jailer v1.16.1"], "of different releases"),
        (["Firecracker v1.16.1"], "jailer-v1: No such file"),
        (["Jailer v1.16.1", "Firecracker v1.16.1"], "firecracker-v1 is not Firecracker"),
        (["Firecracker v1.16.1", "Firecracker v1.16.1"], "jailer-v1 is not Firecracker's jailer"),
    ],
)
def test_programs_that_will_not_do_are_named(programs, banners, problem):
    programs(*banners)
    assert problem in DRIVER.availability().problem


def test_a_build_that_needs_libraries_is_refused(programs):
    paths = programs("Firecracker v1.16.1", "Jailer v1.16.1")
    assert DRIVER.availability().problem is None

    shutil.copy("/bin/true", paths["firecracker"])

    assert "is linked dynamically" in DRIVER.availability().problem
