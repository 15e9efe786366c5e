import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    folder = os.environ.get("TREEKERNELS_TEST_DATA")
    if not folder:
        pytest.skip("TREEKERNELS_TEST_DATA is not set")
    return Path(folder).resolve()
