"""The `histree` command, and `python -m histree`."""

import os
import signal


def main() -> None:
    """Until the program has loaded, Ctrl-C just ends it: an import may turn an exception into another, or lose it."""
    is_ours = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if is_ours:
        signal.signal(signal.SIGINT, _leave)
    from histree.cli.main import main as command

    try:
        if is_ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        command()
    except KeyboardInterrupt:
        _leave()


def _leave(*_: object) -> None:
    os.write(2, b"histree: Interrupted.\n")
    os._exit(128 + signal.SIGINT)


if __name__ == "__main__":
    main()
