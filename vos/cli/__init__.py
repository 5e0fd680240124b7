"""The commands. Heavy libraries are imported only once a command's input has been checked."""

import sys

from vos.cli.usage import COMMANDS, OVERVIEW


def main() -> None:
    """The installed `vos` command."""
    command = sys.argv[1] if len(sys.argv) > 1 else "--help"
    if command in {"-h", "--help"}:
        print(OVERVIEW)
    elif command in COMMANDS:
        run(command, sys.argv[2:])
    else:
        sys.exit(f"error: There is no command {command}: choose from {', '.join(COMMANDS)}.")


def run(command: str, arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if {"-h", "--help"} & set(arguments):
        print(COMMANDS[command])
        return
    from vos.cli.launch import launch

    launch(command, arguments)
