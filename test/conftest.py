import os
import signal

import pytest

pytest.register_assert_rewrite("support")

from support.executor import Executor  # noqa: E402
from support.hosts import Sandbox  # noqa: E402
from support.locked import Locked  # noqa: E402
from support.servers import Osv, Registry  # noqa: E402
from support.user import User  # noqa: E402
from support.variants import leave_half_the_managers_to_the_thorough_run  # noqa: E402

AS_ONE_USER = pytest.mark.same_for_any_user


@pytest.fixture(scope="session", autouse=True)
def signals_as_at_a_terminal():
    """Under nohup, or as a script's background job, these start out ignored, and every command would inherit that."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


@pytest.fixture
def user(tmp_path):
    return User(tmp_path.resolve())


@pytest.fixture
def osv(user):
    with Osv() as server:
        user.env.update(CRUFT_OSV_FIXTURE=None, CRUFT_OSV_URL=server.url, CRUFT_OSV_EXPORT_URL=f"{server.url}/export")
        yield server


@pytest.fixture
def registry(user):
    """An empty project whose npm uses a loopback registry."""
    with Registry() as server:
        user.configure_npm(
            f"registry={server.url}/", "audit=false", "fund=false", "update-notifier=false", "fetch-retries=0"
        )
        user.write({"package.json": {"name": "app", "version": "1.0.0"}})
        yield server


@pytest.fixture(
    params=[pytest.param(10, marks=pytest.mark.thorough), 11, pytest.param(12, marks=AS_ONE_USER)],
    ids=lambda major: f"npm{major}",
)
def each_npm(request, user):
    user.use_npm(request.param)
    if request.param == 12:
        # npm 12's own refusals would hide whether cruft's hold.
        user.configure_npm("allow-git=all", "allow-remote=all", "dangerously-allow-all-scripts=true")
    return request.param


@pytest.fixture(params=["namespaces", "plain"])
def sandbox(request, user):
    return Sandbox(user, request.param)


@pytest.fixture(params=["namespaces", "plain"])
def locked(request, user):
    """In a project, on either kind of host."""
    user.write({"package.json": {"name": "app", "version": "1.0.0"}})
    return Locked(user, request.param)


@pytest.fixture
def serve(user):
    """Starts a cruft-serve, which must live to the end of the test unless that has ended it."""
    servers = []

    def start(**settings):
        servers.append(Executor(user, **settings))
        return servers[-1]

    yield start
    statuses = [server.process.poll() for server in servers]
    for server in servers:
        if server.process.returncode is None:
            os.killpg(server.process.pid, signal.SIGKILL)
            server.process.wait()
    assert not any(statuses)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    leave_half_the_managers_to_the_thorough_run(items)
    # For root, a sandbox with user namespaces is a further variant, since the ordinary user runs that one too.
    for item in items if os.geteuid() == 0 else []:
        host = getattr(item, "callspec", None) and item.callspec.params.get("sandbox")
        if host == "namespaces" and item.get_closest_marker("differs_for_root"):
            item.add_marker(pytest.mark.thorough)
