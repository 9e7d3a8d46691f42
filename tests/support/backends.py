"""Real PostgreSQL and SeaweedFS (S3) on loopback, as the back ends of a workspace."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import time
from contextlib import ExitStack
from functools import partial
from glob import glob
from pathlib import Path

import httpx
import psycopg
import pytest
from obstore.exceptions import BaseError
from obstore.store import S3Store

WEED = Path(__file__).parents[2] / ".cache/seaweedfs/bin/weed"
# Debian keeps PostgreSQL's server off the PATH.
INITDB = shutil.which("initdb") or max(glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
_WEED_PORTS = [
    f"{part}.port{rpc}" for part in ("master", "volume", "filer", "s3") for rpc in ("", ".grpc")
]
# PostgreSQL refuses to run as root. In this namespace it is someone else, with root's files.
_NOT_ROOT = [] if os.geteuid() else ["unshare", "--map-user=1000", "--map-group=1000"]


class Backends:
    def __init__(self, folder):
        assert WEED.exists(), "SeaweedFS is not installed. Run `python3 scripts/test.py --full`."
        assert INITDB, "PostgreSQL is not installed. Debian's package is `postgresql`."
        self._folder, self._running = folder, ExitStack()
        self._env = {"HOME": str(folder), "PATH": "/usr/bin:/bin", "LC_ALL": "C"}
        postgres_port, *ports = _free_ports(1 + len(_WEED_PORTS))
        self._weed_ports = dict(zip(_WEED_PORTS, ports, strict=True))
        self._postgres_port = postgres_port
        self._postgres = f"postgresql://segue@127.0.0.1:{postgres_port}"
        self._s3 = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self._weed_ports['s3.port']}",
            "AWS_ACCESS_KEY_ID": "segue",
            "AWS_SECRET_ACCESS_KEY": secrets.token_hex(8),
        }

    def __enter__(self):
        with ExitStack() as self._running:
            self._start_seaweedfs()
            self._start_postgres()
            _wait_for(lambda: psycopg.connect(f"{self._postgres}/postgres").close())
            # To SeaweedFS a bucket is a folder.
            bucket = f"http://127.0.0.1:{self._weed_ports['filer.port']}/buckets/segue/"
            _wait_for(lambda: httpx.post(bucket, trust_env=False).raise_for_status())
            store = S3Store("segue", config=self._s3, client_options={"allow_http": True})
            # It answers well before it has volumes, for which an early write then waits.
            for name in ("first", "second"):
                _wait_for(partial(store.put, name, name.encode()))
            self._running = self._running.pop_all()
        return self

    def __exit__(self, *_):
        self._running.close()

    def settings(self):
        """The environment of a server with an empty database and an empty part of the bucket."""
        name = f"workspace_{secrets.token_hex(4)}"
        with psycopg.connect(f"{self._postgres}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return {
            "SEGUE_DATABASE_URL": f"{self._postgres}/{name}",
            "SEGUE_STORAGE_URL": f"s3://segue/{name}",
            **self._s3,
        }

    def _start_postgres(self):
        data = self._folder / "postgres"
        initdb = [INITDB, "-D", data, "-U", "segue", "-E", "UTF8", "--no-sync"]
        subprocess.run([*_NOT_ROOT, *initdb], env=self._env, check=True, capture_output=True)
        address = ["-h", "127.0.0.1", "-p", str(self._postgres_port), "-k", ""]
        server = Path(INITDB).resolve().with_name("postgres")
        self._start("postgres", [*_NOT_ROOT, server, "-D", data, *address])

    def _start_seaweedfs(self):
        (data := self._folder / "seaweedfs").mkdir()
        keys = {"accessKey": "segue", "secretKey": self._s3["AWS_SECRET_ACCESS_KEY"]}
        user = {"name": "segue", "credentials": [keys], "actions": ["Read", "Write", "List"]}
        (self._folder / "s3.json").write_text(json.dumps({"identities": [user]}))
        options = self._weed_ports | {
            "dir": data,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "s3": "true",
            "s3.config": "s3.json",
            "s3.port.iceberg": 0,
            "s3.localSocket": "s3.sock",
            "filer.localSocket": "filer.sock",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 1000,
            "volume.max": 20,
            "volume.minFreeSpace": 0,
        }
        flags = [f"-{name}={value}" for name, value in options.items()]
        self._start("seaweedfs", [WEED, "-logtostderr", "server", *flags])

    def _start(self, name, command):
        with (self._folder / f"{name}.log").open("w") as log:
            process = subprocess.Popen(
                command, cwd=self._folder, env=self._env, stdout=log, stderr=log
            )
        self._running.callback(process.wait)
        # SIGQUIT stops either at once, and PostgreSQL's children with it.
        self._running.callback(process.send_signal, signal.SIGQUIT)


@pytest.fixture(scope="session")
def backends(tmp_path_factory):
    with Backends(tmp_path_factory.mktemp("backends")) as backends:
        yield backends


@pytest.fixture(
    scope="session", params=["sqlite", pytest.param("postgres", marks=pytest.mark.full)]
)
def empty_storage(request):
    """Makes the settings of a new workspace."""
    return request.getfixturevalue("backends").settings if request.param == "postgres" else dict


def back_up(workspace):
    """Copies the database and the storage of a stopped server. Returns what puts them back."""
    env, backup = workspace.host.env, workspace.folder / "backup"
    if "SEGUE_DATABASE_URL" not in env:
        shutil.copytree(workspace.data, backup)
        return lambda: (shutil.rmtree(workspace.data), backup.rename(workspace.data))

    programs, database = Path(INITDB).resolve().parent, ["-d", env["SEGUE_DATABASE_URL"]]
    workspace.host.run(programs / "pg_dump", *database, "-Fc", "-f", backup)
    s3 = {name: value for name, value in env.items() if name.startswith("AWS_")}
    store = S3Store.from_url(
        env["SEGUE_STORAGE_URL"], config=s3, client_options={"allow_http": True}
    )
    objects = {x["path"]: store.get(x["path"]).bytes() for x in store.list().collect()}

    def restore():
        workspace.host.run(programs / "pg_restore", *database, "--clean", backup)
        store.delete([x["path"] for x in store.list().collect()])
        for path, data in objects.items():
            store.put(path, data)

    return restore


def _free_ports(count):
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def _wait_for(attempt, seconds=45):
    deadline = time.monotonic() + seconds
    while True:
        try:
            return attempt()
        except (httpx.HTTPError, psycopg.OperationalError, BaseError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)
