from typing import Any

from work import squares


def test_squares(benchmark: Any) -> None:
    assert benchmark(squares) > 0
