"""Runs a child process that ends when this process does, even if this process is killed."""

import ctypes
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence

from popup_protocol.system.programs import NO_CONSOLE

# A shell script that runs the child program next to a watchdog. When this process ends, the watchdog's stdin closes,
# and the watchdog kills the process group that it shares with the child.
_WATCHED = '{ (read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & } 3<&0; exec "$@" </dev/null'


class Tethered:
    """A child process that ends when this process does. Read `lines`, or the child may block on its full pipe."""

    def __init__(
        self, command: Sequence[str], environment: Mapping[str, str] | None = None, shared: Sequence[int] = ()
    ) -> None:
        """Start the program, or raise OSError. On POSIX the program inherits the file descriptors in `shared`."""
        is_posix = os.name == "posix"
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHED, "sh", *command] if is_posix else command,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=shared if is_posix else (),
            start_new_session=is_posix,
            creationflags=NO_CONSOLE,
        )
        if sys.platform == "win32":
            try:
                _end_with_this_process(self._process.pid)
            except OSError:
                self.end()
                raise

    def lines(self) -> Iterator[str]:
        """Yield each line of the program's stdout and stderr, until the program ends."""
        with self._process as process:
            for line in process.stdout or ():
                yield line.decode(errors="replace")

    def end(self) -> None:
        if self._process.stdin:
            self._process.stdin.close()
        self._process.kill()


if sys.platform == "win32":
    _kernel, _Handle = ctypes.WinDLL("kernel32", use_last_error=True), ctypes.c_void_p
    _kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = _Handle
    # Windows closes this job when our process ends, and that kills whatever is in the job.
    _JOB = _Handle(_kernel.CreateJobObjectW(None, None))

    def _end_with_this_process(pid: int) -> None:
        # Build a JOBOBJECT_EXTENDED_LIMIT_INFORMATION with only JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE (0x2000) set.
        limits = (ctypes.c_uint32 * (36 if ctypes.sizeof(_Handle) == 8 else 28))(0, 0, 0, 0, 0x2000)
        process = _Handle(_kernel.OpenProcess(0x0101, False, pid))  # PROCESS_SET_QUOTA and PROCESS_TERMINATE.
        try:
            is_limited = _kernel.SetInformationJobObject(_JOB, 9, limits, ctypes.sizeof(limits))
            if not (is_limited and _kernel.AssignProcessToJobObject(_JOB, process)):
                raise ctypes.WinError(ctypes.get_last_error())
        finally:
            _kernel.CloseHandle(process)
