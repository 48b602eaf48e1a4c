"""``plait cache``: the compiled code that is kept on disk."""

from argparse import ArgumentParser, Namespace

from plait import _core
from plait._commands import Outcome


def register(parser: ArgumentParser) -> None:
    parser.description = "Shows or empties the cache of compiled code."
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    for run, summary in (info, "show where the cache is, and how full"), (clear, "remove every entry"):
        action = actions.add_parser(run.__name__, help=summary, description=summary)
        action.set_defaults(run=run)
        action.add_argument("--json", action="store_true", help="print the outcome as JSON")


def _mebibytes(size: int) -> str:
    return f"{size / 2**20:.1f} MiB"


def info(arguments: Namespace) -> Outcome:
    folder, limit = _core.cache_folder(), _core.CACHE_LIMIT
    entries, size = _core.cache_usage()
    return Outcome(
        f"folder   {folder}\nentries  {entries}\nsize     {_mebibytes(size)} of {_mebibytes(limit)}",
        {"folder": str(folder), "entries": entries, "bytes": size, "limit": limit},
    )


def clear(arguments: Namespace) -> Outcome:
    folder = _core.cache_folder()
    entries, size = _core.clear_cache()
    return Outcome(
        f"removed {entries} {'entry' if entries == 1 else 'entries'} ({_mebibytes(size)}) from {folder}",
        {"folder": str(folder), "entries": entries, "bytes": size},
    )
