"""The location of the corpus: third-party mazes, puzzles and logs with known results.

The corpus is not in the repository. Tests marked with `needs_corpus` are skipped if it is absent.
"""

from pathlib import Path

import pytest

CORPUS = Path(__file__).resolve().parents[3] / "shared" / "corpus"

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="requires the directory ../shared/corpus")
