"""Downloads, against a local server."""

import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from swarmlf import datasets
from test_read import TABLE, entries
from test_read_formats import zipped

MEMBERS = {"100k": "ml-100k/u.data", "1m": "ml-1m/ratings.dat", "10m": "ml-10M100K/ratings.dat"}


@pytest.fixture
def url(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("SWARMLF_DATA", str(tmp_path / "cache"))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
        thread.join()


def publish(folder, size):
    separator = "\t" if size == "100k" else "::"
    text = "".join(separator.join([*map(str, row), "970000011\n"]) for row in TABLE)
    archive = zipped(folder, {MEMBERS[size]: text, "movies.dat": "10::Up::Comedy\n"})
    return archive.rename(folder / f"ml-{size}.zip")


@pytest.mark.parametrize("size", MEMBERS)
def test_download_is_cached(tmp_path, monkeypatch, url, size):
    archive = publish(tmp_path, size)
    checksum = hashlib.md5(archive.read_bytes()).hexdigest()
    monkeypatch.setitem(datasets._MOVIELENS_CHECKSUMS, size, f"md5:{checksum}")
    assert entries(datasets.movielens(size, url=url)) == TABLE
    archive.unlink()
    assert list(datasets.movielens(size, url=url).times) == [970000011] * 3


def test_a_wrong_checksum_keeps_nothing(tmp_path, url):
    publish(tmp_path, "1m")
    with pytest.raises(ValueError, match="does not match"):
        datasets.movielens("1m", cache=tmp_path / "other", url=url)
    assert not list((tmp_path / "other").iterdir())


def test_an_unknown_size_is_refused(url):
    with pytest.raises(ValueError, match="100k, 1m, 10m"):
        datasets.movielens("2m", url=url)


def test_a_failed_download_names_the_ways_round(tmp_path, monkeypatch, url):
    with pytest.raises(OSError, match=r"(?s)404.*url=.*cache="):
        datasets.movielens(url=url)
    checksum = hashlib.md5(publish(tmp_path, "100k").read_bytes()).hexdigest()
    monkeypatch.setitem(datasets._MOVIELENS_CHECKSUMS, "100k", f"md5:{checksum}")
    assert entries(datasets.movielens(cache=tmp_path, url=f"{url}/absent")) == TABLE
