def squares() -> int:
    return sum(i * i for _ in range(100) for i in range(50))
