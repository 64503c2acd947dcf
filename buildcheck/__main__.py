"""`python -m buildcheck`."""

import os
import sys

# -m puts the current folder first on the path, where a checkout's argparse.py would run in place of Python's.
# It stays only if buildcheck itself was found there.
_HOME = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
try:
    if sys.path[0] == os.getcwd() != _HOME:
        del sys.path[0]
except OSError:  # The folder has been removed, so -m did not add it.
    pass

from buildcheck.cli.main import main  # noqa: E402

sys.exit(main(as_module=True))
