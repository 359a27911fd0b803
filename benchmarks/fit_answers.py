"""Counts how often "does it fit?" is answered, for each ordered pair of containers that a real photo shows.

python benchmarks/fit_answers.py data/photos/drinks data/photos/bottles-and-cups

These photos have no true answers, so this measures only how much the user's word settles.
"""

import argparse
from collections import Counter, defaultdict
from itertools import permutations
from pathlib import Path

from ullage import look


def fits(source, target):
    """The fit, by what the user says."""
    return {
        "Nothing": source.fit(target),
        "The caps are off": source.fit(target, uncovered=True),
        "That, and the target is empty": source.fit(target.assuming(fill=0), uncovered=True),
        "That, and the source is 40 % full": source.assuming(fill=0.4).fit(
            target.assuming(fill=0), uncovered=True
        ),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", type=Path, nargs="+")
    outcomes = defaultdict(Counter)
    for folder in parser.parse_args().folders:
        for path in sorted(folder.glob("*.jpg")):
            for pair in permutations(look(path).containers, 2):
                for said, fit in fits(*pair).items():
                    outcomes[said][fit.reason or "answered"] += 1
    for said, counts in outcomes.items():
        print(f"{said}: {counts.pop('answered', 0)} answered, and {counts.total()} not, since {dict(counts)}")
