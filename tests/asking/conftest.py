from tests.adapters.conftest import shell  # noqa: F401
