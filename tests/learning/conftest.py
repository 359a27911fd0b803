import pytest

from ullage.apps.cli.main import main


@pytest.fixture(scope="session")
def renders(tmp_path_factory):
    """A folder of a few small renders, which no test changes."""
    folder = tmp_path_factory.mktemp("renders")
    assert main(["render", str(folder), "--train", "7", "--val", "2", "--test", "3", "--size", "240"]) == 0
    return folder
