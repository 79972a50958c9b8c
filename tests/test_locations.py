"""`Location`: what it shows, what it keeps back, and how it is joined and compared."""

import json
import ntpath
import os
import pickle
import types
from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline import locations
from pipeline.errors import InputError
from pipeline.locations import Location, numbered, without_secrets

WORDS = st.text("abc019._-", min_size=1)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("data/a?b#c@d:e.txt", "data/a?b#c@d:e.txt"),
        ("/data/a://b", "/data/a://b"),
        ("file:///data/a", "/data/a"),
        ("local:///data/a", "/data/a"),
        ("file:/data/a", "/data/a"),
        ("s3://bucket/a?.txt", "s3://bucket/a?.txt"),
        ("SFTP://ann:p#w?@d@host:22/a#b?c", "sftp://ann@host:22/a#b?c"),
        ("ftp://ann:pw@[::1]:21/a@b", "ftp://ann@[::1]:21/a@b"),
        ("https://token@host/a", "https://host/a"),
        ("https://ann:p@w@host/a?token=1#x", "https://host/a"),
        ("https://host:8080/?mail=ann@there/x", "https://host:8080/"),
        ("simplecache::https://ann:pw@host/a?b", "simplecache::https://host/a"),
        ("zip://a.txt::https://ann:pw@host/a.zip?b", "zip://a.txt::https://host/a.zip"),
    ],
)
def test_its_text_is_its_name(text, name):
    assert Location(text) == name


@given(
    st.sampled_from(["http", "https", "ftp", "sftp"]),
    st.text("xyz:@#?&= é", min_size=1).map("secret{}".format),
    st.lists(WORDS, min_size=1),
    st.text("xyz=&/:@?", max_size=8).map("?secret{}".format),
)
def test_secrets_reach_only_the_library_and_a_worker(scheme, password, parts, query):
    if scheme.startswith("http"):
        password = password.replace("#", "").replace("?", "")
    query, path = query * scheme.startswith("http"), "/" + "/".join(parts)
    location = pickle.loads(
        pickle.dumps(Location(f"{scheme}://ann:{password}@host:81{path}{query}"))
    )
    for each in (location, location / "more", location.parent):
        assert "secret" not in f"{each} {each!r} {json.dumps(each)} {each.label} {each.name}"
        assert each.with_secrets.endswith(query) and password in unquote(each.with_secrets)
    assert (location.host, location.path, location.name) == ("host:81", path, parts[-1])
    if location.is_web:
        url = urlsplit(location.with_secrets)
        assert (unquote(url.password), url.port, url.path) == (password, 81, path)
        assert "secret" not in without_secrets(f"403, url='{location.with_secrets}': no")


@pytest.mark.parametrize(
    "url", ["sftp://ann:hun/ter2@host/a", "https://ann:hun@ter?2@host/a", "http://ann:1#hun@host"]
)
def test_a_password_that_hides_the_host_is_refused_and_not_repeated(url):
    with pytest.raises(InputError, match="%2F") as error:
        Location(url)
    assert "hun" not in str(error.value)


def test_those_that_differ_only_in_secrets_are_numbered_in_order():
    given = [Location(f"http://host/{each}") for each in ("a?2", "b?1", "a?1", "a?2", "a")]
    found = numbered(given)
    assert [each.removeprefix("http://host/") for each in found] == ["a", "b", "a#2", "a", "a#3"]
    assert [each.with_secrets for each in found] == [each.with_secrets for each in given]
    assert numbered(found) == pickle.loads(pickle.dumps(found)) == found


@pytest.mark.parametrize(
    ("inner", "folder", "is_inside"),
    [
        ("s3a://bucket/run/games/x", "s3://bucket/run", True),
        ("ssh://bob@HOST/a/../run//x", "sftp://ann:pw@host/run/", True),
        ("simplecache::file:///run/x", "/run", True),
        ("s3://bucket/run-2/x", "s3://bucket/run", False),
        ("s3://other/run/x", "s3://bucket/run", False),
    ],
)
def test_a_file_is_known_to_be_in_a_folder_however_they_are_spelt(inner, folder, is_inside):
    assert Location(inner).is_inside(Location(folder)) == is_inside


def test_a_windows_path_has_forward_slashes(monkeypatch):
    monkeypatch.setattr(
        locations, "os", types.SimpleNamespace(**vars(os) | {"sep": "\\", "path": ntpath})
    )
    job = Location(r"nights\inbox").absolute(r"C:\runs")
    assert (job, job.name, job.parent) == ("C:/runs/nights/inbox", "inbox", "C:/runs/nights")
    assert Location(r"D:\inbox\*.txt").absolute(r"C:\runs") == "D:/inbox/*.txt"


@pytest.mark.parametrize(
    ("text", "safe"),
    [
        ("url='http://ann:pw@host/a?b=it's&c', 403", "url='http://host/a', 403"),
        ("see postgres://ann:pw@host/db?password=pw now", "see postgres://ann@host/db now"),
        ("retries exceeded with url: /a?token=pw (Caused", "retries exceeded with url: /a (Caused"),
        ("bad pattern (a?b=c) in data/a?.txt, from me@home",) * 2,
    ],
)
def test_other_text_loses_only_its_secrets(text, safe):
    assert without_secrets(text) == safe
