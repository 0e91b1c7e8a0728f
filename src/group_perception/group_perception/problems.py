"""Standing explanations of why there are no verdicts."""


class Problems:
    """One sentence for each kind of problem."""

    def __init__(self) -> None:
        self.current: dict[str, str] = {}
        self.seen: dict[str, str] = {}
        """The first sentence of each kind, kept after the problem has passed."""

    def report(self, kind: str, sentence: str) -> None:
        self.current[kind] = sentence
        self.seen.setdefault(kind, sentence)

    def clear(self, kind: str) -> None:
        self.current.pop(kind, None)
