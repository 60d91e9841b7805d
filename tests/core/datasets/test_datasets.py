"""The built-in music, its cache, and downloading from a server on this computer."""

import functools
import hashlib
import http.server
import inspect
import re
import threading
from pathlib import Path

import numpy as np
import pytest

import melsim_core as ms
from melsim_cli import main
from melsim_core.datasets import built_in
from melsim_core.datasets.cache import reading_code
from melsim_core.formats import abc


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, and only the first file of each collection."""
    paths = built_in.paths
    monkeypatch.setattr(built_in, "paths", lambda name: paths(name)[:1])
    monkeypatch.setenv("MELSIM_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_the_examples_are_clean():
    tunes = ms.datasets.load("examples")
    meta = tunes.meta
    assert len(tunes) == meta.title.nunique() == 60
    assert meta[["metre", "key"]].notna().all(axis=None)
    assert not meta.source.str.contains("essen").any()
    assert tunes.notices.message.str.match("Grace notes|A bar does").all()
    assert (meta.family.value_counts() > 1).sum() == 18
    # The Passion chorale begins with a rising fourth and steps back down.
    assert tunes["o-haupt-bwv244.44"].spelling[:6] == ("F#", "B", "A", "G", "F#", "E")


@pytest.mark.parametrize(
    ("name", "count", "skipped"),
    [
        ("oneill", 2007, 2),
        ("ryan", 1059, 0),
        ("aird", 1180, 0),
        ("essen", 8459, 3),
        ("bach", 409, 0),
    ],
)
def test_every_built_in_tune_is_read_or_explained(name, count, skipped):
    tunes = ms.datasets.load(name)
    unread = tunes.notices[~tunes.notices.id.isin(["", *tunes.ids])]
    assert (len(tunes), len(unread)) == (count, skipped)
    assert unread.message.str.contains("is not a key").all()
    assert tunes.notices.message.str.contains("non-commercial").any() == (name == "essen")


def test_titles_are_tidied_and_shared_as_families():
    tunes = ms.datasets.load("oneill") + ms.datasets.load("ryan")
    assert tunes["oneill-570"].title == "The Irish Hautboy"
    assert tunes["oneill-847"].meta["family"] == tunes["ryan-RakesOfKildareJig"].meta["family"]


def test_the_cache_is_used_and_rebuilds_itself(cache, monkeypatch):
    calls, read = [], built_in.read_collection
    monkeypatch.setattr(built_in, "read_collection", lambda *a: calls.append(a) or read(*a))
    first, again = ms.datasets.load("oneill"), ms.datasets.load("oneill")
    assert len(calls) == 1
    assert again.meta.equals(first.meta)
    assert again.notices.equals(first.notices)

    (path,) = cache.iterdir()
    path.write_bytes(path.read_bytes()[:-20])
    assert list(ms.datasets.load("oneill")) == list(first)
    assert sum(map(len, ms.datasets.load("oneill", repeats="unfold"))) > sum(map(len, first))
    assert len(calls) == 3

    (file,) = built_in.paths("oneill")
    monkeypatch.setattr(built_in, "paths", lambda name: [file.with_name("0051-0100.abc")])
    assert ms.datasets.load("oneill").ids[0] == "oneill-51"


def test_a_cache_is_never_run_as_code(cache, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    first = ms.datasets.load("oneill")
    (path,) = cache.iterdir()
    with np.load(path) as saved:
        key = saved["key"]
    np.savez(path, key=key, facts=np.array([Trap()]), notes=np.array([Trap()]))
    assert list(ms.datasets.load("oneill")) == list(first)
    assert not (tmp_path / "ran").exists()
    again = ms.datasets.load("oneill")
    assert [(m, m.spelling) for m in again] == [(m, m.spelling) for m in first]


def test_an_unwritable_cache_is_harmless(cache):
    cache.write_text("a file where the folder should be")
    assert len(ms.datasets.load("oneill")) == 50


def test_every_address_is_pinned_and_matches_the_public_data(studies):
    for name, study in ms.datasets.STUDIES.items():
        for path, file in study["files"].items():
            assert re.match(r"https://[^/]+/[^/]+/[^/]+/[0-9a-f]{40}/", file["url"])
            content = (ms.datasets.folder(name) / path).read_bytes()
            if "sha256" in file:
                assert hashlib.sha256(content).hexdigest() == file["sha256"]
            else:
                assert hashlib.sha256(b"".join(content.split())).hexdigest() == file["text_sha256"]


def test_copyrighted_tunes_are_marked(studies):
    assert {tune.origin for tune in ms.datasets.load("mf2004-exp2")} == {"copyrighted"}


def test_experiment_two_is_as_heard(studies):
    tunes = ms.datasets.load("mf2004-exp2")
    assert len(tunes) == 25
    assert tunes["aorig"].onsets[:5].tolist() == [0, 3, 4, 7, 7.5]
    assert (tunes["km6"].metre, tunes["km6"].onsets[0], tunes["km6"].pitches[0]) == ((12, 8), 3, 64)
    with pytest.raises(ms.MelsimError, match="not a set of melodies"):
        ms.datasets.load("preflib")


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A study called "toy" on a loopback server."""
    (source := tmp_path / "a.abc").write_bytes(b"K:C\nCDE|")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        file = {
            "url": f"http://127.0.0.1:{server.server_port}/a.abc",
            "sha256": hashlib.sha256(source.read_bytes()).hexdigest(),
        }
        toy = {"description": "A toy", "licence": "CC0", "credit": "Nobody", "kilobytes": 1}
        toy |= {"melodies": "tunes/", "files": {"tunes/a.abc": file}}
        monkeypatch.setitem(ms.datasets.STUDIES, "toy", toy)
        monkeypatch.setenv("MELSIM_DATA", str(tmp_path / "data"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield source
        server.shutdown()


def test_a_study_downloads_only_when_asked(served, capsys):
    with pytest.raises(ms.MelsimError, match=r"melsim data get toy.*CC0"):
        ms.datasets.load("toy")
    assert main(["data", "list"]) == 0
    assert "toy,not downloaded" in capsys.readouterr().out
    assert main(["data", "get", "toy"]) == 0
    assert "Licence: CC0" in capsys.readouterr().err
    assert ms.datasets.load("toy")["a"].pitches.tolist() == [60, 62, 64]

    (copy := ms.datasets.folder("toy") / "tunes" / "a.abc").write_text("damaged")
    ms.datasets.download("toy")
    assert copy.read_bytes() == served.read_bytes()


@pytest.mark.parametrize("cause", ["not the expected file", "404"])
def test_a_failed_download_leaves_nothing_behind(served, cause):
    served.unlink() if cause == "404" else served.write_text("something else")
    with pytest.raises(ms.MelsimError, match=cause):
        ms.datasets.download("toy")
    assert not ms.datasets.is_present("toy")


def test_the_cache_is_keyed_by_all_the_code_that_reads():
    hashed = {path.resolve() for path in reading_code()}
    for function in (ms.load, abc.read, ms.Melody, ms.Key, built_in.read_collection):
        assert Path(inspect.getfile(function)).resolve() in hashed


def test_the_examples_are_the_same_from_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MELSIM_CACHE", str(tmp_path))
    parsed, kept = (ms.datasets.load("examples") for _ in range(2))
    assert len(list(tmp_path.iterdir())) == 1
    assert [repr(tune._arguments()) for tune in kept] == [
        repr(tune._arguments()) for tune in parsed
    ]
    assert kept.notices.equals(parsed.notices)


def test_a_cache_that_is_made_for_a_shared_page_keeps_its_notices(cache, monkeypatch):
    expected = built_in.read_collection("oneill", None, "written").notices
    with monkeypatch.context() as report:
        report.setenv("MELSIM_PEOPLE", "hide")
        ms.datasets.load("oneill")
    assert len(expected) > 0
    assert ms.datasets.load("oneill").notices.equals(expected)
