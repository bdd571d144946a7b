"""QEMU's microvm machine, on KVM where that works, and else emulated."""

import json
import re
from pathlib import Path
from typing import Any

from forkyard.config import MIB, config
from workers.images.machine_parts import QEMU, QEMU_LOADER, Parts
from workers.jail import Confinement
from workers.linux import files, pages
from workers.runtimes.base import Availability
from workers.runtimes.microvm import driver
from workers.runtimes.microvm.driver import Launch, Monitor, Shape

_FOLDER, _WIRE = "/qemu", "/wire.sock"
_MAX_LINE_BYTES = 64 * 1024
_MAX_EVENTS = 100
_SECCOMP = "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny"
# Five levels of page tables only slow emulation down, and so does copying memory byte by byte,
# which ERMS and FSRM tell a guest is fast.
_EMULATED_CPU = "max,-la57,-svm,-erms,-fsrm"


def _is_emulated() -> bool:
    return driver.kvm_problem() is not None


class Qemu:
    name = "qemu"
    carrier = "serial"

    def availability(self) -> Availability:
        return Availability(is_emulated=_is_emulated())

    def fit(self, parts: Parts) -> dict[str, str]:
        # Debian's updates within one series keep the format of the state.
        series = ".".join(parts.qemu_version.split(".")[:2])
        accelerator = {"accelerator": "emulation" if _is_emulated() else "KVM"}
        return {"QEMU version": series} | accelerator | ({} if _is_emulated() else driver.kvm_fit())

    def kernel_arguments(self) -> str:
        if not _is_emulated():
            return "reboot=t"
        # An emulated guest reads the host's counter, and often hangs if it has to measure its
        # rate. BogoMIPS is twice that rate in MHz. Emulated code never runs speculatively.
        rate_khz = round(float(driver.cpu_fact("bogomips")) * 500)
        return f"reboot=t tsc_early_khz={rate_khz} tsc=reliable no_timer_check mitigations=off"

    def confinement(self, launch: Launch) -> Confinement:
        return {
            "command": [
                *(
                    f"{_FOLDER}/{QEMU_LOADER}",
                    "--inhibit-cache",
                    "--library-path",
                    f"{_FOLDER}/lib",
                ),
                # glibc would load this later, by when an update may have removed it.
                *("--preload", "libgcc_s.so.1"),
                *(f"{_FOLDER}/{QEMU}", "-L", _FOLDER, "-sandbox", _SECCOMP),
                *("-nodefaults", "-no-user-config", "-display", "none", "-no-reboot", "-S"),
                *("-qmp", f"unix:{driver.API_SOCKET},server=on,wait=off", "-serial", "stdio"),
                *_machine(launch),
                *_devices(launch.shape),
            ],
            "root": "root",
            "is_entered": True,
            "readable": {_FOLDER: str(launch.parts.qemu)},
            "devices": ["/dev/null", "/dev/urandom", *["/dev/kvm"] * (not _is_emulated())],
            "wire": _WIRE,
        }

    def boot(self, monitor: Monitor, launch: Launch) -> None:
        self.resume(monitor)

    def load(self, monitor: Monitor) -> None:
        _ask(monitor, "migrate-incoming", uri=f"file:{driver.SAVED_STATE}")
        # It exits if it cannot load the state.
        files.wait_until(
            lambda: "inmigrate" not in str(_ask(monitor, "query-status")),
            config().microvm_timeout_s,
            "QEMU to load the snapshot",
        )

    def pause(self, monitor: Monitor) -> None:
        _ask(monitor, "stop")

    def resume(self, monitor: Monitor) -> None:
        _ask(monitor, "cont")

    def save(self, monitor: Monitor, shape: Shape, memory: Path) -> None:
        # A migration would write all the memory. This command, despite its name, needs no Xen.
        _ask(monitor, "xen-save-devices-state", filename=driver.NEXT_STATE, live=False)
        answer = _ask(monitor, "human-monitor-command", **{"command-line": "gpa2hva 0"})
        if not (address := re.search(r"\(ram\) is (0x[0-9a-f]{1,12})\b", str(answer))):
            raise OSError(f"QEMU did not say where its memory is: {answer!s:.200}")
        pages.copy_changed(monitor.process, int(address[1], 16), shape.ram_mb * MIB, memory)


def _machine(launch: Launch) -> list[str]:
    memory = f"id=ram,size={launch.shape.ram_mb}M"
    if launch.kernel_arguments:
        start = ["-object", f"memory-backend-ram,{memory}", "-kernel", driver.KERNEL]
        start += ["-initrd", driver.INITRAMFS, "-append", launch.kernel_arguments]
    else:
        mapping = f"mem-path={driver.SAVED_MEMORY},share=off,readonly=on,rom=off"
        start = ["-object", f"memory-backend-file,{memory},{mapping}", "-incoming", "defer"]
    processor = ("tcg,tb-size=64", _EMULATED_CPU) if _is_emulated() else ("kvm", "host,-vmx,-svm")
    return [
        *("-machine", "microvm,memory-backend=ram,suppress-vmdesc=on,rtc=on"),
        # SeaBIOS puts its ACPI tables at the top of memory, where the initramfs lands on them.
        *("-bios", "qboot.rom"),
        *("-accel", processor[0], "-cpu", processor[1], "-smp", str(launch.shape.vcpus)),
        # The state that `save` writes has no such section.
        *("-global", "migration.send-configuration=off"),
        *("-global", "virtio-mmio.force-legacy=false"),
        *start,
    ]


def _devices(shape: Shape) -> list[str]:
    drives = [
        f"file={driver.DISK},discard=unmap,werror=report",
        *(f"file={driver.layer_path(n)},readonly=on" for n in range(shape.layers)),
    ]
    arguments = ["-chardev", f"socket,id=wire,path={_WIRE}"]
    arguments += ["-device", "virtio-serial-device,max_ports=2"]
    arguments += ["-device", "virtserialport,chardev=wire"]
    for number, drive in enumerate(drives):
        arguments += ["-drive", f"id=drive{number},if=none,format=raw,file.locking=off,{drive}"]
        arguments += ["-device", f"virtio-blk-device,drive=drive{number}"]
    return arguments


def _ask(monitor: Monitor, command: str, **arguments: object) -> Any:
    requests = (
        {"execute": "qmp_capabilities"},
        {"execute": command, "arguments": arguments, "id": 1},
    )
    with monitor.connect() as connection, connection.makefile("rb") as lines:
        connection.sendall("\n".join(map(json.dumps, requests)).encode())
        for _ in range(_MAX_EVENTS):
            try:
                answer = json.loads(lines.readline(_MAX_LINE_BYTES))
                if answer.get("id") == 1:
                    if "error" in answer:
                        raise OSError(f"QEMU refused `{command}`: {answer['error']['desc']!s:.300}")
                    return answer["return"]
            except (ValueError, LookupError, AttributeError, TypeError, RecursionError):
                break
    raise OSError(f"QEMU did not answer `{command}`")
