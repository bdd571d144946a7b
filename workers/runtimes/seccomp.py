"""The system calls that a container may make.

Left out: mounting, new namespaces, modules, keyrings, BPF, perf events, io_uring, userfaultfd,
file handles and whatever else mainly widens the kernel's attack surface. They fail with ENOSYS,
which makes libraries fall back to older calls.
"""

import errno
import socket
from typing import Any

_FILES = """
    access chdir chmod chown chroot close close_range copy_file_range creat dup dup2 dup3 faccessat
    faccessat2 fadvise64 fallocate fchdir fchmod fchmodat fchmodat2 fchown fchownat fcntl fdatasync
    fgetxattr flistxattr flock fremovexattr fsetxattr fstat fstatfs fsync ftruncate futimesat getcwd
    getdents getdents64 getxattr inotify_add_watch inotify_init inotify_init1 inotify_rm_watch ioctl
    lchown lgetxattr link linkat listxattr llistxattr lremovexattr lseek lsetxattr lstat mkdir
    mkdirat mknod mknodat newfstatat open openat openat2 pipe pipe2 pread64 preadv preadv2 pwrite64
    pwritev pwritev2 read readahead readlink readlinkat readv removexattr rename renameat renameat2
    rmdir sendfile setxattr splice stat statfs statx symlink symlinkat sync sync_file_range syncfs
    tee truncate umask unlink unlinkat utime utimensat utimes vmsplice write writev
    io_cancel io_destroy io_getevents io_pgetevents io_setup io_submit
"""
_MEMORY = """
    brk get_mempolicy madvise membarrier memfd_create mincore mlock mlock2 mlockall mmap mprotect
    mremap msync munlock munlockall munmap pkey_alloc pkey_free pkey_mprotect
"""
_PROCESSES = """
    arch_prctl capget capset execve execveat exit exit_group fork get_robust_list getcpu getegid
    geteuid getgid getgroups getpgid getpgrp getpid getppid getpriority getresgid getresuid
    getrlimit getrusage getsid gettid getuid ioprio_get ioprio_set pidfd_open prctl prlimit64
    process_vm_readv process_vm_writev ptrace rseq sched_get_priority_max sched_get_priority_min
    sched_getaffinity sched_getattr sched_getparam sched_getscheduler sched_rr_get_interval
    sched_setaffinity sched_setattr sched_setparam sched_setscheduler sched_yield set_robust_list
    set_tid_address setfsgid setfsuid setgid setgroups setpgid setpriority setregid setresgid
    setresuid setreuid setrlimit setsid setuid vfork wait4 waitid
    landlock_add_rule landlock_create_ruleset landlock_restrict_self seccomp
"""
_SIGNALS_AND_TIME = """
    alarm clock_getres clock_gettime clock_nanosleep getitimer gettimeofday kill nanosleep pause
    pidfd_send_signal restart_syscall rt_sigaction rt_sigpending rt_sigprocmask rt_sigqueueinfo
    rt_sigreturn rt_sigsuspend rt_sigtimedwait rt_tgsigqueueinfo setitimer sigaltstack signalfd
    signalfd4 tgkill time timer_create timer_delete timer_getoverrun timer_gettime timer_settime
    timerfd_create timerfd_gettime timerfd_settime times tkill
"""
_COMMUNICATION = """
    accept accept4 bind connect epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_pwait2
    epoll_wait eventfd eventfd2 futex futex_waitv getpeername getsockname getsockopt listen
    mq_getsetattr mq_notify mq_open mq_timedreceive mq_timedsend mq_unlink msgctl msgget msgrcv
    msgsnd poll ppoll pselect6 recvfrom recvmmsg recvmsg select semctl semget semop semtimedop
    sendmmsg sendmsg sendto setsockopt shmat shmctl shmdt shmget shutdown
"""
_SYSTEM = "getrandom sysinfo uname"

# CLONE_NEWNS, NEWCGROUP, NEWUTS, NEWIPC, NEWUSER, NEWPID and NEWNET.
_NEW_NAMESPACES = 0x7E02_0000
# Not AF_VSOCK above all: it ignores network namespaces.
_SOCKET_FAMILIES = (socket.AF_UNIX, socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK)
# Plain Linux, the same without address randomisation (for debuggers), and a query.
_PERSONALITIES = (0, 0x0004_0000, 0xFFFF_FFFF)


def profile() -> dict[str, Any]:
    groups = (_FILES, _MEMORY, _PROCESSES, _SIGNALS_AND_TIME, _COMMUNICATION, _SYSTEM)
    no_namespaces = {"value": _NEW_NAMESPACES, "valueTwo": 0, "op": "SCMP_CMP_MASKED_EQ"}
    return {
        "defaultAction": "SCMP_ACT_ERRNO",
        "defaultErrnoRet": errno.ENOSYS,
        "syscalls": [
            {"names": " ".join(groups).split(), "action": "SCMP_ACT_ALLOW"},
            # clone3 is left out because a filter cannot read its flags.
            _allow_if(["clone", "unshare"], no_namespaces),
            *(_allow_if(["socket", "socketpair"], _is(family)) for family in _SOCKET_FAMILIES),
            *(_allow_if(["personality"], _is(persona)) for persona in _PERSONALITIES),
        ],
    }


def _is(value: int) -> dict[str, Any]:
    return {"value": int(value), "op": "SCMP_CMP_EQ"}


def _allow_if(names: list[str], first_argument: dict[str, Any]) -> dict[str, Any]:
    return {"names": names, "action": "SCMP_ACT_ALLOW", "args": [{"index": 0, **first_argument}]}
