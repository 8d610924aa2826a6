"""The command line: its entry point and its table of commands."""

import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import current_thread, main_thread
from typing import Annotated

from cyclopts import App, CycloptsError, Group, Parameter

from .. import __version__
from ..models.registry import BUILT_IN_MODELS
from ..sim.errors import InputError, TickwiseError
from . import bank, run, staff, steady, studies, tables
from .diagnostics import print_diagnostic, redirect_diagnostics
from .model_command import ModelAction, invoke_app, invoke_model_command
from .model_help import get_description
from .model_loader import load_model_class
from .output_files import manage_outputs

EXIT_SUCCESS = 0
EXIT_FAILURE = 1
EXIT_INVALID_INPUT = 2
EXIT_INTERRUPTED = 130
EXIT_TERMINATED = 143

MODEL_GROUP = Group("Models", sort_key=0)
STUDY_GROUP = Group("Studies of any model (a name above, or FILE.py:Class)", sort_key=1)
BANK_GROUP = Group("Bank analysis", sort_key=2)
TOOL_GROUP = Group("Tools", sort_key=3)

STUDY_ACTIONS: dict[str, ModelAction] = {
    "run": run.run_model,
    "estimate": studies.estimate_mean,
    "best": studies.select_best_scenario,
    "steady": steady.estimate_steady_state,
    "table": tables.report_table,
}
BANK_ACTIONS: dict[str, ModelAction] = {
    "staff": staff.plan_staffing,
    "breakdown": bank.report_breakdown,
    "theory": bank.compare_with_theory,
}


def main(tokens: Sequence[str] | None = None) -> int:
    """Run one command. Report an expected error as one message, without a traceback.

    Parameters
    ----------
    tokens
        The arguments after the program name. By default, `sys.argv[1:]`.

    Returns
    -------
    int
        The exit status: 0 on success, 2 for invalid input, 130 after Ctrl-C, 143 after SIGTERM, and 1
        for other failures.
    """
    if tokens is None:
        tokens = sys.argv[1:]
    try:
        with redirect_diagnostics(), _exit_on_sigterm(), manage_outputs():
            invoke_app(_build_app(), tokens)
    except BrokenPipeError:
        sys.stdout = None  # The reader, such as `head`, has exited; the flush at shutdown would fail too.
    except KeyboardInterrupt:
        print_diagnostic("interrupted")
        return EXIT_INTERRUPTED
    except SystemExit as error:
        if error.code == EXIT_TERMINATED:
            print_diagnostic("terminated")
            return EXIT_TERMINATED
        print_diagnostic(f"the model called sys.exit({error.code!r}) before the command finished")
        return EXIT_FAILURE
    except (TickwiseError, CycloptsError, OSError) as error:
        print_diagnostic(error)
        return EXIT_INVALID_INPUT if isinstance(error, ValueError | CycloptsError) else EXIT_FAILURE
    return EXIT_SUCCESS


@contextmanager
def _exit_on_sigterm() -> Iterator[None]:
    """Turn SIGTERM into an exception, as a study does, so that runs are kept while outputs are written."""
    if current_thread() is not main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, _handle_sigterm)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _handle_sigterm(_number: int, _frame: object) -> None:
    # `timeout` signals the process and then its group; the second signal must not abort saving the runs.
    signal.signal(signal.SIGTERM, lambda *_: None)
    sys.exit(EXIT_TERMINATED)


def _build_app() -> App:
    app = App(
        "tickwise", help="Turn a SimPy model into an answer.", help_format="plaintext", version=__version__
    )
    for package, entry in BUILT_IN_MODELS.items():
        name = package.replace("_", "-")
        _register_model_command(
            app, name, run.run_model, MODEL_GROUP, model_name=package, summary=entry.description
        )
    for name, action in STUDY_ACTIONS.items():
        _register_model_command(app, name, action, STUDY_GROUP)
    app.command(bank.fit_bank, name="fit", group=BANK_GROUP)
    for name, action in BANK_ACTIONS.items():
        _register_model_command(app, name, action, BANK_GROUP, model_name="bank")
    app.command(run.report_store, name="load", group=TOOL_GROUP)
    app.command(
        f"{__name__}.mms:score_solver",  # An import path defers loading numba until the command is chosen.
        name="mms",
        help="Score a micromouse solver written for mms.",
        group=TOOL_GROUP,
    )
    return app


def _register_model_command(
    app: App,
    name: str,
    action: ModelAction,
    group: Group,
    *,
    model_name: str | None = None,
    summary: str | None = None,
) -> None:
    """Add a command whose options come from a model class, which is imported only if the command runs.

    Without `model_name`, the command's first argument names the model.
    """
    summary = summary or get_description(action)

    def dispatch_tokens(*tokens: Annotated[str, Parameter(allow_leading_hyphen=True)]) -> None:
        if model_name is not None:
            _invoke_action(action, model_name, f"tickwise {name}", tokens)
        elif tokens and not tokens[0].startswith("-"):
            _invoke_action(action, tokens[0], f"tickwise {name} {tokens[0]}", tokens[1:])
        else:
            _report_missing_model(name, summary, tokens)

    app.command(dispatch_tokens, name=name, help=summary, group=group, help_flags=[], version_flags=[])


def _invoke_action(action: ModelAction, model_name: str, title: str, tokens: Sequence[str]) -> None:
    model_class = load_model_class(model_name)
    description = get_description(model_class if action is run.run_model else action)
    invoke_model_command(action, model_class, tokens, title=title, description=description)


def _report_missing_model(command_name: str, summary: str, tokens: Sequence[str]) -> None:
    """Print the usage if `tokens` ask for help, and otherwise raise it as an error."""
    usage = f"Usage: tickwise {command_name} MODEL [OPTIONS], with a MODEL like bank or my.py:CarWash."
    if "-h" not in tokens and "--help" not in tokens:
        raise InputError(f"{command_name} requires MODEL as its first argument.\n{usage}")
    print(f"{summary}\n{usage}\nFor the options: tickwise {command_name} MODEL --help")
