"""CPU time to read and match an LCOV report written under a foreign root, at two sizes.

python -m tests.benchmarks.coverage_reports
"""

import tempfile
import time
from pathlib import Path

from analyzers.coverage.reports import read_existing

LINES = "".join(f"DA:{line},1\n" for line in range(1, 51))


def measure(count):
    # Every file has the same name, the hardest case for matching by suffix.
    sources = [f"packages/p{number % 100}/src/m{number}/index.js" for number in range(count)]
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for source in sources:
            (root / source).parent.mkdir(parents=True)
            (root / source).touch()
        (root / "lcov.info").write_text(
            "".join(f"SF:/ci/app/{name}\n{LINES}end_of_record\n" for name in sources)
        )
        start = time.process_time()
        found, _ = read_existing(root, sources)
        print(f"{len(found):,} of {count:,} files matched in {time.process_time() - start:.2f} s")


if __name__ == "__main__":
    measure(1_000)
    measure(10_000)
