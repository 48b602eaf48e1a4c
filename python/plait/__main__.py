"""The ``plait`` command."""

import argparse
import json
import signal
import sys
from collections.abc import Sequence

from plait._commands import Outcome, spirv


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
    spirv.register(commands.add_parser("spirv", help="show and edit the decorations of a SPIR-V binary"))

    arguments = parser.parse_args(argv)
    outcome = _run(arguments)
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
