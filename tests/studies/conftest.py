import pytest

from tests.studies.making import write_cases


@pytest.fixture
def cases(tmp_path):
    return write_cases(tmp_path / "source")
