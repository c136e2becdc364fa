"""Found first on PYTHONPATH by the interpreters that a test starts, so that they report what they run."""

import importlib
import os
import sys

_FOLDER = os.path.dirname(os.path.abspath(__file__))
_THIS = sys.modules.pop(__name__)
sys.path[:] = [os.path.dirname(_FOLDER), *(entry for entry in sys.path if entry != _FOLDER)]
try:
    importlib.import_module("ubtui_probe.child").join_parent()
except (ImportError, SyntaxError, KeyError, OSError):
    pass  # An interpreter too old for the probe, or one that outlived its test, runs as it always would.
finally:
    del sys.path[0]
try:
    importlib.import_module(__name__)  # The one that this hides, if there is one.
except ImportError:
    sys.modules[__name__] = _THIS
