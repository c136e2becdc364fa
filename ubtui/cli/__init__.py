"""The `ubtui` command."""

from __future__ import annotations

import gc
import signal
import sys
from importlib import import_module
from typing import TYPE_CHECKING, NoReturn

import click

from analyzers.errors import UbtuiError, UsageError, explaining_os_errors
from analyzers.source.git import GitError
from ubtui.cli.pre_commit import restore_users_environment
from ubtui.gates.model import Exit

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# Each is a module of this package with a `command`, imported only when it is run. The first is the default.
COMMANDS = (
    "app",
    "demo",
    "check",
    "baseline",
    "crap",
    "dry",
    "mutate",
    "arch",
    "merge",
    "open",
    "doctor",
    "fix",
    "agents",
    "hook",
    "mcp",
)
_SHARED_OPTIONS = ("--root", "--python")
_OWN_OPTIONS = ("-h", "--help", "--version")
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_KILLED_BY = 128
# Results are many small objects with no cycles, which the default of 700 would search over and over.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_completing_command = ctx.resilient_parsing and _after_shared_options(args) == len(args)
        return super().parse_args(ctx, [] if is_completing_command else _command_first(args))

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        """What starts no command's name is the app's: one of its flags, or a path."""
        from click.shell_completion import CompletionItem

        from ubtui.cli.app import command as app

        found = super().shell_complete(ctx, incomplete) or app.shell_complete(click.Context(app), incomplete)
        return found or [CompletionItem(incomplete, type="file")]


def _after_shared_options(args: list[str]) -> int:
    at = 0
    while at < len(args) and args[at].partition("=")[0] in _SHARED_OPTIONS:
        at += 1 if "=" in args[at] else 2
    return at


def _command_first(args: list[str]) -> list[str]:
    """`ubtui --root DIR crap` is `ubtui crap --root DIR`, and `ubtui src` is `ubtui app src`."""
    at = _after_shared_options(args)
    if at < len(args) and args[at] in COMMANDS + _OWN_OPTIONS:
        return [args[at], *args[:at], *args[at + 1 :]]
    return [COMMANDS[0], *args]


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    subcommand_metavar="[PATH... | COMMAND [ARGS]...]",
)
@click.version_option(package_name="ubtui", message="%(package)s %(version)s")
def ubtui() -> None:
    """Live CRAP scores, duplicate code and surviving mutants.

    With no command, opens the app on the current folder. Every command takes --root DIR and --python PATH.
    """


def main() -> NoReturn:
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    restore_users_environment()
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
            signal.signal(number, _stop)
    try:
        with explaining_os_errors():
            status = ubtui.main(prog_name="ubtui", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = Exit.USAGE
    except click.Abort:
        status = Exit.USAGE
    except UbtuiError as error:
        status = _explain(error)
    except Exception:
        # Python's own status would be 1, which here means a usage error.
        sys.excepthook(*sys.exc_info())
        status = Exit.UNMEASURED
    gc.freeze()  # Spares the collection at exit.
    sys.exit(int(status or 0))


def _stop(number: int, frame: object) -> NoReturn:
    """Unwind, so that each `with` ends its processes. A second signal must not cut that short."""
    for other in _STOP_SIGNALS:
        signal.signal(other, lambda *_: None)
    sys.exit(_KILLED_BY + number)


def _explain(error: UbtuiError) -> int:
    from ubtui.cli.output import explain

    explain(error)
    if isinstance(error, GitError):
        return error.status
    return Exit.USAGE if isinstance(error, UsageError) else Exit.UNMEASURED
