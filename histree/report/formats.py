"""One way in to every report."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from histree.engine.errors import InputError
from histree.engine.labels import quoted

if TYPE_CHECKING:
    from histree.engine.model import Model

FORMATS = ("text", "json", "dot", "html")


def render(model: Model, format: str = "text", *, title: str = "") -> str:
    """The whole model as "text", "json", "dot" or "html". `title` heads the page."""
    match format:
        case "text":
            from histree.report.text import text_report

            return text_report(model, height=None)
        case "json":
            from histree.report.data import data_report

            return json.dumps(data_report(model))
        case "dot":
            from histree.report.dot import dot_report

            return dot_report(model)
        case "html":
            from histree.report.page import page_report

            return page_report(model, title)
    raise InputError(f"There is no format {quoted(format)}. Choose from {', '.join(FORMATS)}.")
