import os
import ssl
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

import pytest
from browser import browse  # noqa: F401
from filelock import FileLock
from hypothesis import HealthCheck, settings
from tiny_encoder import make_encoder
from workflows import ROOT, SAMPLE, snakemake, with_sample

from treekernels import Parser
from treekernels.parsing.parsers import open_parser
from treekernels.space.build import build_space
from treekernels.utils.downloads import cache_folder
from treekernels.utils.files import digest

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
os.environ["TQDM_DISABLE"] = "1"  # or a slow machine would add to what a command prints


def pytest_collection_modifyitems(items):
    """The long ones first, so that the workers end together."""
    items.sort(key=lambda item: item.path.parent.name != "workflow")


@pytest.fixture(scope="session")
def public_data():
    folder = os.environ.get("TREEKERNELS_TEST_DATA")
    if not folder:
        pytest.skip("TREEKERNELS_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def first_run(tmp_path_factory):
    """The folder and the output of a clean run of the sample. Tests change only copies of it."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    folder, output = shared / "a workflow", shared / "its output"
    with FileLock(shared / "first run.lock"):
        if not folder.exists():
            result = snakemake(with_sample(folder))
            assert result.returncode == 0, result.stdout
            output.write_text(result.stdout)
    return folder, output.read_text()


@pytest.fixture(scope="session")
def small_parser():
    """spaCy's small English model, as the sample's config names it."""
    open_parser("spacy", {"folder": None, **SAMPLE["spacy"]}, threads=1)
    return Parser(folder=cache_folder() / f"spacy-{digest(SAMPLE['spacy']['download']['sha256'])}")


@pytest.fixture(scope="session")
def small_space(tmp_path_factory):
    """The folder of the sample corpus's space."""
    folder = tmp_path_factory.mktemp("space") / "small"
    counting = {"language": "en", "window": 3, "min_count": 2, "features": 1000, "jobs": 1}
    svd = {"dim": 12, "context_power": 0.75, "singular_power": 0.5, "seed": 0}
    build_space([ROOT / "tests/sample/corpus.txt"], folder, **counting, **svd)
    return folder


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return make_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty download cache in place of the user's."""
    folder = tmp_path / "cache"
    folder.mkdir()
    monkeypatch.setenv("TREEKERNELS_CACHE", str(folder))
    return folder


@pytest.fixture
def server():
    """A web server on loopback. `pages` maps a path to bytes, or to (status, headers, bytes)."""
    yield from serving()


@pytest.fixture
def tls_server(tmp_path, monkeypatch):
    """A `server` with a `certificate` of its own making, as a proxy that inspects TLS has."""
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    more = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *more], check=True, capture_output=True)
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)
    for variable in "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE":
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr("time.sleep", lambda _: None)  # between tries
    yield from serving(context, certificate=certificate)


def serving(tls=None, **more):
    pages, asked = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            page = pages.get(self.path, (404, {}, b""))
            status, headers, body = page if isinstance(page, tuple) else (200, {}, page)
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        if tls:
            httpd.socket = tls.wrap_socket(httpd.socket, server_side=True)
        Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        url = f"{'https' if tls else 'http'}://127.0.0.1:{httpd.server_port}"
        yield SimpleNamespace(url=url, pages=pages, asked=asked, **more)
        httpd.shutdown()
