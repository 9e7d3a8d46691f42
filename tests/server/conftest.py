"""The server's tests run on SQLite and a folder, and with `--full` on PostgreSQL and S3 too."""

import itertools

import pytest

from tests.support.backends import backends, empty_storage  # noqa: F401
from tests.support.workspace import Author, Workspace, commands_in_process  # noqa: F401

_numbers = itertools.count()


@pytest.fixture(scope="session")
def workspace(tmp_path_factory, empty_storage):  # noqa: F811
    """Shared by the tests that leave it as it was, apart from their own members and repository."""
    with Workspace(tmp_path_factory.mktemp("workspace"), empty_storage()) as workspace:
        yield workspace


@pytest.fixture
def own_workspace(tmp_path, empty_storage, commands_in_process):  # noqa: F811
    with Workspace(tmp_path, empty_storage()) as workspace:
        yield workspace


@pytest.fixture
def member(workspace):
    """`member("alice")` has a grant for a repository that is new to this test."""
    number = next(_numbers)
    repository = f"github.com/acme/shop-{number}"

    def join(name, *, granted=True):
        patterns = [repository] if granted else []
        return Author(workspace, f"{name}{number}@example.com", *patterns, repository=repository)

    return join
