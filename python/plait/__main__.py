"""The ``plait`` command."""

import argparse
import io
import json
import signal
import sys
from collections.abc import Sequence

from plait._commands import Outcome, analyze, cache, info, run, spirv


def _run(arguments: argparse.Namespace) -> Outcome:
    try:
        outcome: Outcome = arguments.run(arguments)
    except OSError as error:
        return Outcome.failure(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except ValueError as error:
        return Outcome.failure(str(error))
    return outcome


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="plait", description="Tools of the Plait compiler.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    run.register(commands.add_parser("run", help="run a script, and report on each jitted function"))
    analyze.register(commands.add_parser("analyze", help="show the variables, calls and loops of a file"))
    info.register(commands.add_parser("info", help="show the versions, the CPU, the threads and the devices"))
    cache.register(commands.add_parser("cache", help="show or empty the cache of compiled code"))
    spirv.register(commands.add_parser("spirv", help="show and edit the decorations of a SPIR-V binary"))

    arguments = parser.parse_args(argv)
    outcome = _run(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name may not fit the terminal's encoding.
    try:
        if arguments.json:
            print(json.dumps(outcome.data, indent=2), flush=True)
        elif outcome.status != Outcome.FAILED:
            print(outcome.text, flush=True)
    except BrokenPipeError:  # The reader has seen enough, as `head` does.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.raise_signal(signal.SIGPIPE)
    if outcome.status == Outcome.FAILED:
        print(f"plait: {outcome.text}", file=sys.stderr)
    return outcome.status


if __name__ == "__main__":
    sys.exit(main())
