"""Paths and URLs, with their secrets kept apart from their names."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, Self
from urllib.parse import quote

from pipeline.errors import InputError

_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]*"
_CHAIN = rf"(?:{_SCHEME}(?:(?:://|::).*)?::)?"
_URL = re.compile(rf"(?P<chain>{_CHAIN})(?P<scheme>{_SCHEME})://(?P<rest>.*)", re.S)
"""fsspec chains file systems with `::`, as in `simplecache::https://host/file`."""
_ON_DISK = re.compile(r"(?:file|local):(?://|(?=/))", re.I)
_ONE_SLASH = re.compile(r"\s*(https?|s?ftp):/(?!/)", re.I)
_HOST = r"(?:\[[^\]/]*\]|[^/:@?#]*)(?::[0-9]*)?"
_WEB = ("http", "https")
_SAME_STORES = {"ssh": "sftp", "s3a": "s3", "gcs": "gs", "az": "abfs"}


class Location(str):
    """A path or a URL. As text it is only the name, which is safe to print and to store.

    A password, and an HTTP URL's user and query, are in `with_secrets` and in a pickle, and nowhere
    else. Paths have `/` between their parts on every system.
    """

    chain: tuple[str, ...]
    """The schemes before the last `::`."""
    scheme: str
    """In lower case. It is empty for a path on a disk."""
    host: str
    """With its port, or a bucket."""
    path: str
    """What follows the host, or all of a path on a disk."""
    number: int
    """Its place among the locations that differ from it only in their secrets."""
    login: str
    """`user:password`, only for the library that opens it."""
    _root: str
    _secret_root: str
    _query: str

    def __new__(cls, given: str | os.PathLike[str], number: int = 1) -> Self:
        if isinstance(given, cls):
            return given
        text = os.fspath(given)
        if on_disk := _ON_DISK.match(text):
            text = text[on_disk.end() :]
        if typo := _ONE_SLASH.match(text):
            raise InputError(f"a URL begins with {typo[1]}://")
        if url := _URL.fullmatch(text.lstrip()):
            scheme = url["scheme"].lower()
            login, host, path, query = _parts(scheme, url["rest"])
            user = "" if scheme in _WEB else login.partition(":")[0]
            start = f"{url['chain']}{scheme}://"
            root, secret_root = (f"{start}{each}{'@' * bool(each)}{host}" for each in (user, login))
        else:
            scheme = login = host = root = secret_root = query = ""
            path = text.replace(os.sep, "/")
        self = super().__new__(cls, root + path + f"#{number}" * (number > 1))
        self.scheme, self.host, self.path, self.number = scheme, host, path, number
        self.chain = tuple(re.findall(rf"(?:^|::)({_SCHEME})", url["chain"].lower() if url else ""))
        self.login, self._root, self._secret_root, self._query = login, root, secret_root, query
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Location, (self.with_secrets, self.number)

    @property
    def with_secrets(self) -> str:
        """Only for the library that opens it."""
        return self._secret_root + self.path + self._query

    @property
    def is_local(self) -> bool:
        return not self.scheme

    @property
    def is_web(self) -> bool:
        return self.scheme in _WEB

    @property
    def has_query(self) -> bool:
        return bool(self._query)

    @property
    def label(self) -> str:
        """The name as valid UTF-8, for a column."""
        return os.fsencode(self).decode(errors="backslashreplace")

    @property
    def name(self) -> str:
        """The last part of the path."""
        return posixpath.basename(self.path.rstrip("/"))

    @property
    def parent(self) -> "Location":
        folder = posixpath.dirname(self.path.rstrip("/") or self.path)
        return self.with_path(folder.rstrip("/") if self.scheme else folder or ".")

    def __truediv__(self, name: str) -> "Location":
        return self.with_path(f"{self.path.rstrip('/')}/{name}")

    def with_path(self, path: str) -> "Location":
        """Another path on the same host, with the same secrets."""
        return Location(self._secret_root + (path or "/" * self.has_query) + self._query)

    def absolute(self, start: str | os.PathLike[str] = "") -> "Location":
        """A relative path begins at `start`, or else at the working folder. Links keep names."""
        if self.scheme:
            return self
        return Location(os.path.abspath(os.path.join(start, os.path.expanduser(self))))

    def is_inside(self, folder: "Location") -> bool:
        """Whether it is the folder, or would go if that were deleted, however each is spelt."""
        # A link in the folder would be deleted with it, as would a file that a link leads to.
        start = f"{folder._real()}/"
        return any(f"{each._real()}/".startswith(start) for each in (self, self.parent))

    def _real(self) -> str:
        if self.scheme in ("", "file", "local"):  # The last two only at the end of a chain.
            return Location(os.path.realpath(self.host + self.path)).rstrip("/")
        path = posixpath.normpath(f"/{self.path.lstrip('/')}").rstrip("/")
        return f"{_SAME_STORES.get(self.scheme, self.scheme)}://{self.host.lower()}{path}"


def _parts(scheme: str, rest: str) -> tuple[str, str, str, str]:
    """Of what follows `://`: the user with the password, the host, the path and the query.

    `urlsplit` would cut a password at a `#` or a `?`, and take the start of it for a port.
    """
    is_web = scheme in _WEB
    login, at, _ = rest.partition("/")[0].rpartition("@")
    rest = rest[len(login + at) :]
    place = re.split("[?#]", rest, maxsplit=1)[0] if is_web else rest
    host = place.partition("/")[0]
    has_bad_port = ":" in host and "@" in rest and not re.fullmatch(_HOST, host)
    if has_bad_port or (is_web and re.search("[?#]", login)):
        raise InputError(
            f"the host of a {scheme} URL can't be told from its password: "
            "in a password, write / as %2F, ? as %3F and # as %23"
        )
    login = quote(login, safe="%:", errors="surrogateescape") if is_web else login
    return login, host, place[len(host) :], rest[len(place) :]


def numbering() -> Callable[[Location], Location]:
    """Of those that have one name and other secrets, it ends the second in `#2`, and so on."""
    numbers: dict[str, dict[str, int]] = defaultdict(dict)

    def with_number(each: Location) -> Location:
        same_name = numbers[each._root + each.path]
        number = same_name.setdefault(each.with_secrets, len(same_name) + 1)
        return each if number == each.number else Location(each.with_secrets, number)

    return with_number


def numbered(locations: Iterable[Location]) -> list[Location]:
    return list(map(numbering(), locations))


def has_url(text: str) -> bool:
    return "://" in text


def without_passwords(text: str) -> str:
    return re.sub(r"(://[^/:\s]*):[^/\n]*@", r"\1@", text)


def without_secrets(text: str) -> str:
    """For text that didn't come from a `Location`, such as a library's error that quotes a URL."""
    if "@" not in text and "?" not in text:
        return text
    text = re.sub(r"(?i)(https?://)[^/\s]*@", r"\1", without_passwords(text))
    return re.sub(r"\S+", lambda word: _without_query(word[0]), text)


def _without_query(word: str) -> str:
    """Some errors quote a URL only from its path on. The punctuation after it stays."""
    start, _, query = word.partition("?")
    if re.search("https?://", start, re.I) or ("/" in start and re.match(r"[\w.%-]+=", query)):
        return start + query[len(query.rstrip("'\",:;)>")) :]
    return word
