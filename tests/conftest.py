"""Makes sure that the tests run the engine as its source stands."""

from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def pytest_configure():
    """Python prefers a compiled module to its source, so an old one would hide edits."""
    suffix = EXTENSION_SUFFIXES[0]
    built = list((ROOT / "engine").rglob(f"*{suffix}"))
    if not built:
        return
    built_at = max(module.stat().st_mtime for module in built)
    # Compiled code holds copies of constants from the modules that it imports, so every source counts.
    changed = [source for source in (ROOT / "engine").rglob("*.py") if source.stat().st_mtime > built_at]
    sources = [module.with_name(module.name.removesuffix(suffix) + ".py") for module in built]
    removed = [source for source in sources if not source.exists() and not source.stem.endswith("__mypyc")]
    if changed or removed:
        raise pytest.UsageError(
            f"{(changed + removed)[0].relative_to(ROOT)} has changed since the engine was compiled.\n"
            "Remove the old build with: find engine -name '*.so' -delete\n"
            "Then compile again with `pip install -e .`, or run the tests on the interpreted engine."
        )


def pytest_report_header():
    import histree
    from histree.engine.build import COMPILED

    return f"histree: {'compiled' if COMPILED else 'interpreted'} engine, from {Path(histree.__file__).parent}"
