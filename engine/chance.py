"""Random numbers that are the same compiled and interpreted, from a state that is one integer."""

from typing import Final, final

from mypy_extensions import i64

_MASK: Final = (1 << 62) - 1


@final
class Chance:
    """A Weyl sequence through a multiply-and-shift mixer, in the manner of SplitMix, on 62 bits."""

    def __init__(self, seed: int) -> None:
        self.state: i64 = (seed + (seed >> 62) * 0x1F123BB5159A55E5) & _MASK

    def _draw(self) -> i64:
        self.state = (self.state + 0x278DDE6E5FD29F05) & _MASK
        mixed = self.state
        mixed = ((mixed ^ (mixed >> 30)) * 0x3F58476D1CE4E5B9) & _MASK
        mixed = ((mixed ^ (mixed >> 27)) * 0x14D049BB133111EB) & _MASK
        return mixed ^ (mixed >> 31)

    def below(self, limit: i64) -> i64:
        return self._draw() % limit

    def uniform(self) -> float:
        """From 0, and below 1."""
        return float(self._draw() >> 9) / 9007199254740992.0
