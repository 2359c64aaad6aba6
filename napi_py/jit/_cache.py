"""What the compiler keeps on disk: built code, and the profiles that it was built from.

A file ends with a checksum of its name and contents, appears whole or not at all, and is read only
from a folder that no other user can write. A file that fails any of this counts as absent.

Every program imports this module, so it imports next to nothing. Most of its calls come from a
background thread, which waits for the GIL again after each system call, so it makes few.
"""

import marshal
import os
import sys

CODE = "code"
PROFILES = "profiles"
#: The most that each folder keeps, in KiB. Each build removes the oldest files beyond that.
LIMITS = {CODE: 128 * 1024, PROFILES: 4 * 1024}
PROFILES_PER_MODULE = 256

_PRIME = 0xD6E8FEB86659FD93A3B195354A39B74D
_CHECKSUM_SIZE = 32
_PYTHON = f"{sys.implementation.cache_tag}{sys.abiflags}"
_WRITABLE_BY_GROUP, _WRITABLE_BY_ALL, _STICKY = 0o020, 0o002, 0o1000

_trusted: dict[tuple[str, bool], str] = {}


class UnusableFolderError(OSError):
    """Its text says which folder, and why."""


def fingerprint(data: bytes) -> str:
    """32 hex digits. Importing hashlib would take longer than all the rest of a cache hit."""
    return f"{int.from_bytes(b'.' + data + bytes(16)) % _PRIME:032x}"


def folder(kind: str) -> str:
    """Where the cache keeps CODE or PROFILES. It may not exist."""
    if chosen := os.environ.get("NAPI_PY_CACHE"):
        return os.path.join(chosen, kind)
    base = os.environ.get("XDG_CACHE_HOME", "")
    if not os.path.isabs(base):
        base = os.path.expanduser("~/.cache")
    # With no home, `~` stays as it is, and must not become a folder of that name.
    return os.path.join(base if os.path.isabs(base) else os.devnull, "napi-py", kind)


def trusted(path: "str | os.PathLike[str]", *, may_be_sticky: bool = False) -> str:
    """The real path of a folder. Raises OSError if it is missing or another user can change it."""
    path = os.path.abspath(path)
    if (real := _trusted.get((path, may_be_sticky))) is None:
        real = step = os.path.realpath(path)
        _check_owner(real, os.lstat(real), may_be_sticky=may_be_sticky)
        while step != "/":
            step = os.path.dirname(step)
            _check_owner(step, os.lstat(step), may_be_sticky=True)
        _trusted[path, may_be_sticky] = real
    return real


def _check_owner(path: str, status: os.stat_result, *, may_be_sticky: bool = False) -> None:
    mode = status.st_mode
    if status.st_uid not in (0, os.geteuid()):
        raise UnusableFolderError(f"{path} belongs to another user")
    # In a sticky folder, such as /tmp, nobody can replace what belongs to someone else.
    if may_be_sticky and mode & _STICKY:
        return
    if mode & _WRITABLE_BY_ALL or (mode & _WRITABLE_BY_GROUP and not _has_own_group(path, status)):
        raise UnusableFolderError(f"other users can write to {path}")


def _has_own_group(path: str, status: os.stat_result) -> bool:
    """Many systems give each user a group of their own, and let it write to all their files."""
    import grp
    import pwd

    try:
        user, group = pwd.getpwuid(status.st_uid), grp.getgrgid(status.st_gid)
    except KeyError:
        return False
    return (
        (user.pw_gid, user.pw_name) == (group.gr_gid, group.gr_name)
        and set(group.gr_mem) <= {user.pw_name}
        and "system.posix_acl_access" not in os.listxattr(path)
    )


def _checksum(name: str, data: bytes) -> bytes:
    return fingerprint(os.fsencode(name) + data).encode()


def read(where: "str | os.PathLike[str]", name: str) -> tuple[str, bytes] | None:
    """The path and the contents of a sound file."""
    try:
        path = os.path.join(trusted(where), name)
        file = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            status = os.fstat(file)
            _check_owner(path, status)
            whole = os.read(file, status.st_size)
        finally:
            os.close(file)
    except OSError:
        return None
    data, checksum = whole[:-_CHECKSUM_SIZE], whole[-_CHECKSUM_SIZE:]
    return (path, data) if checksum == _checksum(name, data) else None


def write(where: "str | os.PathLike[str]", name: str, data: bytes, *, shared: bool = False) -> str:
    """Gives the file's path, or raises OSError. Other users may read it if it is `shared`."""
    try:
        return _replace(trusted(where), name, data, shared)
    except FileNotFoundError:
        _trusted.clear()
        _make_folder(os.path.abspath(where), 0o755 if shared else 0o700)
        return _replace(trusted(where), name, data, shared)


def _make_folder(path: str, mode: int) -> None:
    """`os.makedirs` would leave the parents to the umask, which may let others write to them."""
    if not os.path.isdir(parent := os.path.dirname(path)):
        _make_folder(parent, mode)
    os.makedirs(path, mode, exist_ok=True)


def _replace(where: str, name: str, data: bytes, shared: bool) -> str:
    path = os.path.join(where, name)
    # Processes in different containers may share both a folder and a process id.
    draft = f"{path}.{os.urandom(8).hex()}"
    file = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644 if shared else 0o600)
    try:
        write_all(file, data + _checksum(name, data))
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise
    finally:
        os.close(file)
    return path


def write_all(file: int, data: bytes) -> None:
    """Writes from the start of a file, and leaves its position there."""
    done = 0
    while done < len(data):
        done += os.pwrite(file, data[done:], done)


def note_use(path: str) -> None:
    """Makes a file the last that the size limit removes."""
    try:
        os.utime(path)
    except OSError:
        return


def key_of(module: str) -> str:
    """What stands for a source file's absolute path in `modules_with_profiles()`."""
    return fingerprint(os.fsencode(f"{_PYTHON} {module}"))


def modules_with_profiles() -> set[str]:
    """The `key_of` each source file that has profiles in the cache."""
    try:
        return set(os.listdir(folder(PROFILES)))
    except OSError:
        return set()


def beside(module: str) -> str:
    """The folder for what is built from a source file ahead of time."""
    return os.path.join(os.path.dirname(module), "__pycache__")


def _profile_file(module: str, ahead_of_time: bool) -> tuple[str, str]:
    if ahead_of_time:  # Its name has no folder in it, so the program can be moved.
        return beside(module), f"{os.path.basename(module)}.{_PYTHON}.profile"
    return folder(PROFILES), key_of(module)


def _profiles(where: str, name: str) -> dict[str, bytes]:
    found = read(where, name)
    return marshal.loads(found[1]) if found else {}


def read_profile(module: str, *, ahead_of_time: bool = False) -> list[bytes]:
    """The profiles of a source file, oldest first."""
    return list(_profiles(*_profile_file(module, ahead_of_time)).values())


def write_profile(module: str, name: str, data: bytes, *, ahead_of_time: bool = False) -> None:
    """Adds or replaces a profile. Only ahead of time is a failure raised, as OSError.

    Of two processes that write to one module at the same moment, one may lose its profile.
    """
    place = _profile_file(module, ahead_of_time)
    profiles = _profiles(*place)
    if profiles.pop(name, None) == data:
        return
    latest = [*profiles.items(), (name, data)][-PROFILES_PER_MODULE:]
    try:
        write(*place, marshal.dumps(dict(latest)), shared=ahead_of_time)
    except OSError:
        if ahead_of_time:
            raise
