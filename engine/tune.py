from typing import Final, final


@final
class Tune:
    def __init__(self) -> None:
        self.curv = 18.0
        self.rate = 1.0
        self.alpha = 1.0
        self.beta = 0.5
        self.odds = 1.0
        self.clamp = 1e30
        self.share = 0.0
        self.grow = 1.0
        self.gamma = 0.97
        self.sum = 0.0
        self.fuel = 100.0
        self.drop = 0.5
        self.palpha = 0.5
        self.a = 0.3
        self.b = 1.0
        self.c = 0.0
        self.d = 0.0
        self.e = 0.0
        self.f = 0.0


T: Final = Tune()
