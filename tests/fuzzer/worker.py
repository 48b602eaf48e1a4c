"""Trials run in a process of their own, so that a crash or a hang is a verdict like any other."""

import faulthandler
import multiprocessing.connection
import os
import signal
import subprocess
import sys
import warnings

from fuzzer.comparison import observe
from fuzzer.program import CALLS, little_memory, load
from fuzzer.verdict import Verdict

# In seconds of CPU time, so that a busy machine makes no hang. The clock is only for a deadlock.
_INTERPRETER_SECONDS = 3
_TRIAL_SECONDS = 60
_CLOCK_SECONDS = 900


class Worker:
    """A context manager. The process is replaced when it has died."""

    def __init__(self, seconds=_TRIAL_SECONDS):
        self._seconds = seconds
        self._process = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._process:
            self._stop()

    def judge(self, back_end, text):
        if not self._process:
            self._start()
        try:
            self._connection.send((back_end, text, self._seconds))
            if not self._connection.poll(_CLOCK_SECONDS):
                self._stop()
                return Verdict("hang", f"no answer in {_CLOCK_SECONDS} s")
            return self._connection.recv()
        except (EOFError, ConnectionError):
            self._process.wait()
            status = self._stop()
        if status == -signal.SIGPROF:
            return Verdict("hang", f"not done after {self._seconds} s of CPU time")
        return Verdict("crash", signal.Signals(-status).name if status < 0 else f"exit status {status}")

    def _start(self):
        self._connection, theirs = multiprocessing.Pipe()
        # The flag that tells of rounding is each thread's own, so the BLAS must keep to the caller's.
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        command = [sys.executable, "-m", __name__, str(theirs.fileno())]
        with theirs:
            self._process = subprocess.Popen(command, env=environment, pass_fds=[theirs.fileno()])

    def _stop(self):
        process, self._process = self._process, None
        self._connection.close()
        process.kill()
        return process.wait()


class _Endless(BaseException):
    pass


def _give_up(*_):
    raise _Endless


def _is_valid(text):
    """Whether the interpreter can run it to an end, which it may not once it has been shrunk."""
    signal.setitimer(signal.ITIMER_VIRTUAL, _INTERPRETER_SECONDS)
    try:
        function = load(text)
        with little_memory():
            errors = [observe(function, call).error for call in CALLS]
        return not any(isinstance(error, MemoryError) or "is not defined" in str(error) for error in errors)
    except (Exception, _Endless):
        return False
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _serve(connection):
    faulthandler.enable()
    warnings.simplefilter("ignore", SyntaxWarning)
    signal.signal(signal.SIGVTALRM, _give_up)
    while True:
        try:
            back_end, text, seconds = connection.recv()
        except EOFError:
            return
        if not _is_valid(text):
            connection.send(Verdict("invalid", "the interpreter cannot run it"))
            continue
        signal.setitimer(signal.ITIMER_PROF, seconds)
        verdict = back_end.judge(text)
        signal.setitimer(signal.ITIMER_PROF, 0)
        connection.send(verdict)


if __name__ == "__main__":
    _serve(multiprocessing.connection.Connection(int(sys.argv[1])))
