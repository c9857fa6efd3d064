"""One way in to every report. `import histree` loads this, so each format is imported when it is asked for."""

from __future__ import annotations

from os import PathLike

from histree.engine.errors import InputError
from histree.engine.learner import Learner
from histree.engine.model.model import Model
from histree.engine.words.labels import quoted

FORMATS = ("text", "json", "dot", "html", "prism", "pomdp")


def render(model: Model | Learner, format: str = "text", *, title: str = "") -> str:
    """The whole model as "text", "json", "dot", "html", "prism" or "pomdp". `title` heads the page."""
    if isinstance(model, Learner):
        model = model.model()
    if isinstance(model, str | PathLike):
        raise InputError(f"render takes a model, not {quoted(model)}. histree.load(FILE) reads a saved one.")
    match format:
        case "text":
            from histree.report.text import text_report

            return text_report(model, height=None)
        case "json":
            import json

            from histree.report.data import data_report

            return json.dumps(data_report(model))
        case "dot":
            from histree.report.dot import dot_report

            return dot_report(model)
        case "html":
            from histree.report.page import page_report

            return page_report(model, title)
        case "prism":
            from histree.report.prism import prism_report

            return prism_report(model.machine())
        case "pomdp":
            from histree.report.pomdp import pomdp_report

            return pomdp_report(model.machine())
    raise InputError(f"There is no format {quoted(format)}. Choose from {', '.join(FORMATS)}.")
