"""The `hone` command. With --cmake-dir alone, it prints the folder of the CMake package."""

import os
import signal
import sys

from hone._home import FOLDER, PROGRAM


def main() -> None:
    if sys.argv[1:] == ["--cmake-dir"]:
        print(FOLDER / "cmake")
        return
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(PROGRAM, ["hone", *sys.argv[1:]])


if __name__ == "__main__":
    main()
