import bz2
import gzip
import lzma
import random

import pytest

from pipeline.errors import InputError
from pipeline.inputs import pieces
from pipeline.inputs.files import SAMPLE_BYTES, File, NotTextError, open_text, read_text
from pipeline.inputs.pieces import is_splittable, read_chunks
from pipeline.locations import Location
from pipeline.search import split

TEXTS = ["..23........34..\n", 'out = "é"\n', "8 × 3 ÷ 2\n", "Schöne Rätsel\n" + "··3·2·6··\n" * 9]
COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress]


def file_of(data):
    return File("sample", "", len(data), content=data)


@pytest.mark.parametrize("compress", [bytes, *COMPRESSORS])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_short_text_reads_the_same_however_it_is_saved(encoding, compress):
    for text in TEXTS:
        for line_end in ("\n", "\r\n", "\r"):
            file = file_of(compress(text.replace("\n", line_end).encode(encoding)))
            assert read_text(file, 1000) == text
            assert list(read_chunks(file)) == [(1, text.encode())]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_needs_no_mark(encoding):
    assert read_text(file_of(TEXTS[0].encode(encoding)), 100) == TEXTS[0]


def test_a_long_ascii_start_is_taken_for_utf8():
    text = "a line\n" * 50_000 + "8 × 3\n"
    with open_text(file_of(text.encode())) as stream:
        assert stream.read() == text


@pytest.mark.parametrize("character", "×−😀")
def test_the_sample_may_end_inside_a_character(character):
    for before in range(SAMPLE_BYTES - 8, SAMPLE_BYTES + 1):
        text = ("a line\n" * 10_000)[:before] + character * 3
        with open_text(file_of(text.encode())) as stream:
            assert stream.read()[before:] == character * 3


def test_the_content_and_not_the_name_says_what_is_compressed(tmp_path):
    (tmp_path / "a.gz").write_text("plain")
    assert read_text(File("a.gz", Location(tmp_path / "a.gz"), 5), 100) == "plain"


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_a_damaged_archive_is_named(compress):
    data = compress(random.Random(0).randbytes(999).hex().encode())
    for damaged in (data[:-20], data[:12] + bytes(40) + data[52:]):
        with pytest.raises(InputError, match="sample can't be read"):
            read_text(file_of(damaged), 10_000)


def test_what_is_binary_or_too_large_is_refused():
    with pytest.raises(NotTextError, match="sample is not text"):
        read_text(file_of(bytes(range(256)) * 9), 10_000)
    with pytest.raises(InputError, match="over 100 bytes"):
        read_text(file_of(gzip.compress(b"a" * 101)), 100)


def test_only_plain_utf8_with_line_feeds_is_splittable():
    text = "one line\r\nand another\r\n"
    assert is_splittable(file_of(text.encode())) and is_splittable(
        file_of(text.encode("utf-8-sig"))
    )
    for data in (text.encode("utf-16"), gzip.compress(text.encode()), b"one\rtwo\rthree"):
        assert not is_splittable(file_of(data))


@pytest.mark.parametrize("seed", range(20))
def test_pieces_share_out_the_lines_wherever_they_are_cut(seed, monkeypatch):
    dice = random.Random(seed)
    monkeypatch.setattr(pieces, "_CHUNK_BYTES", dice.randint(1, 40))
    text = "".join(dice.choices("abé\n", k=200))
    file = file_of(text.encode(dice.choice(["utf-8", "utf-8-sig"])))
    found = [
        numbered
        for piece in split(file.size, dice.choice([1, 7, 1000]))
        for first, data in read_chunks(file, piece)
        for numbered in enumerate(data.decode().splitlines(), first)
    ]
    assert found == list(enumerate(text.splitlines(), 1))
