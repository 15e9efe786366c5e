"""Downloads from a hub on loopback that fail, each in one line with a way out."""

import json

import pytest
from huggingface_hub import constants, hf_hub_download

from treekernels.encoders.hub import downloading, optional_file

NAME, COMMIT = "someone/bert", "c" * 40


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_XET_CACHE", str(tmp_path / "xet"))


def download(server):
    with downloading(NAME):
        return hf_hub_download(NAME, "file", endpoint=server.url)


def test_an_untrusted_certificate(tls_server):
    with pytest.raises(ConnectionError, match=r"certificate is not trusted.*\$SSL_CERT_FILE"):
        download(tls_server)


def test_a_refusal_of_the_hubs_storage(server, monkeypatch):
    pytest.importorskip("hf_xet")
    xet = {"X-Xet-Hash": "b" * 64, "X-Xet-Refresh-Route": f"{server.url}/token"}
    headers = {"X-Repo-Commit": COMMIT, "ETag": "a" * 64} | xet
    server.pages[f"/{NAME}/resolve/main/file"] = 200, headers, b"weights"
    token = {"X-Xet-Cas-Url": server.url, "X-Xet-Access-Token": "t"}
    body = json.dumps({"casUrl": server.url, "accessToken": "t", "exp": 2**40}).encode()
    server.pages["/token"] = 200, token | {"X-Xet-Token-Expiration": 2**40}, body
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", False)
    with pytest.raises(ConnectionError, match="set HF_HUB_DISABLE_XET=1"):
        download(server)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
    assert download(server).endswith("file")


def test_a_hub_out_of_reach_does_not_mean_that_a_file_is_absent(server, tls_server, monkeypatch):
    def ask(hub):
        template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        return optional_file(NAME, "file", COMMIT)

    assert ask(server) is None and server.asked
    with pytest.raises(ConnectionError, match="could not be fetched"):
        ask(tls_server)
    server.pages[f"/{NAME}/resolve/{COMMIT}/file"] = 503, {}, b""
    with pytest.raises(ConnectionError, match="could not be fetched"):
        ask(server)
