"""Run the jobs of some models only, where the others would just take time."""

from contextlib import contextmanager
from unittest import mock

from jobs import due


@contextmanager
def only_models(*models):
    due._marks()  # The query is built once, and later tests need it for every model.
    with mock.patch.object(due, "MODELS", models):
        yield
