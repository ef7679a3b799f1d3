import os

# Set before NumPy loads: the tests already run one process for each core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

from tests.needs import SHARED_DATA, require

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    require(SHARED_DATA.is_dir(), "the public data is not in ../shared/data")
    return SHARED_DATA
