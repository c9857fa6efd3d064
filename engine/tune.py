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
        self.gamma = 0.98
        self.sum = 0.0
        self.fuel = 100.0
        self.drop = 0.5
        self.palpha = 0.5
        self.a = 0.15
        self.b = 1.0
        self.c = 0.0
        self.d = 0.0
        self.e = 6.0
        self.f = 3.0
        self.g = 8.0
        self.passes = 3.0
        self.lead = 3e7
        self.deep = 1e6
        self.plain = 2e5
        self.often = 12.0
        self.script = 8.0
        self.takes = 40.0
        self.drought = 6.0
        self.walks = 0.5
        self.walk = 1.0
        self.sure = 6.0
        self.h = -0.65
        self.rest = 2.0
        self.long = 32768.0
        self.rare = 16.0
        self.i = 1e9
        self.settled = 128.0
        self.j = 2.0
        self.earn = 0.2
        self.rarity = 1e9
        self.dull = 1e-3
        self.walks2 = 0.5
        self.walk2 = 1.0
        self.pause = 3.0
        self.subst = 0.0


T: Final = Tune()
