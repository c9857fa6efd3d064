"""Labels from the names and numbers in files and on the command line."""

from __future__ import annotations

import re

NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"


def label_of(name: str) -> str | int:
    """A whole number becomes an integer, as in AALpy. `007` stays text, so that no two names become one label."""
    name = name.strip()
    return int(name) if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) else name


def reward_label(reward: float) -> int | float:
    """1, not 1.0: it reads better, and Python holds them equal."""
    reward = float(reward)
    return int(reward) if reward.is_integer() and abs(reward) < 2**53 else reward
