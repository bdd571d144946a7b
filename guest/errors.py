"""What the kernel's errors are called on the wire."""

import errno

from guest.protocol import StreamError

_MEANINGS = {
    errno.ENOENT: ("file_not_found", "does not exist."),
    errno.EACCES: ("permission_denied", "is not open to this user. Try user=root."),
    errno.EPERM: ("permission_denied", "may not be changed by this user. Try user=root."),
    errno.EROFS: ("permission_denied", "is on a read-only file system."),
    errno.EEXIST: ("file_exists", "already exists."),
    errno.EISDIR: ("is_a_directory", "is a folder, not a file."),
    errno.ENOTDIR: ("not_a_directory", "needs a folder where there is a file."),
    errno.ENOTEMPTY: ("directory_not_empty", "is a folder that is not empty."),
    errno.ENAMETOOLONG: ("invalid_path", "is too long: a name has at most 255 bytes."),
    errno.ELOOP: ("invalid_path", "leads through a loop of symbolic links."),
    errno.EINVAL: ("invalid_path", "cannot be used for this operation."),
    errno.EXDEV: ("invalid_path", "is on another file system. Use `mv` in a command."),
    errno.EBUSY: ("file_busy", "is a mount point or is in use."),
    errno.ENOSPC: ("disk_full", "cannot be written: the sandbox's disk is full."),
    errno.EDQUOT: ("disk_full", "cannot be written: the sandbox's disk is full."),
    errno.EFBIG: ("file_too_large", "would be larger than the file system allows."),
}


def from_os_error(error: OSError, path: str | None) -> StreamError:
    """Describe a failure, naming `path` as the caller wrote it."""
    if path is None:
        return StreamError("os_error", f"The sandbox's kernel refused: {error.strerror}.")
    shown = path if len(path) <= 200 else f"{path[:200]}…"
    unknown = ("os_error", f"cannot be used: {error.strerror}.")
    code, meaning = _MEANINGS.get(error.errno or 0, unknown)
    return StreamError(code, f"{shown} {meaning}")
