import bz2
import gzip
import itertools
import lzma
import random

import pytest

from pipeline.errors import InputError
from pipeline.inputs.files import File, NotDataError
from pipeline.inputs.splitting import chunks_between, line_points
from pipeline.inputs.text import MAX_LINE_BYTES, read_chunks, read_encoding, read_text
from pipeline.locations import Location

TEXTS = ["..23........34..\n", 'out = "é"\n', "8 × 3 ÷ 2\n", "Schöne Rätsel\n" + "··3·2·6··\n" * 9]
COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress]


def file_of(data, encoding=""):
    return File("sample", "", len(data), content=data, encoding=encoding)


def lines_of(chunks):
    return [line for chunk in chunks for line in chunk.lines()]


@pytest.mark.parametrize("compress", [bytes, *COMPRESSORS])
@pytest.mark.parametrize(
    ("encoding", "given"),
    [
        *(("utf-8", ""), ("utf-8-sig", ""), ("utf-16", ""), ("utf-16", "cp1252")),
        *(("cp1252", "cp1252"), ("latin-1", "Latin-1"), ("utf-16-be", "utf-16-be")),
    ],
)
def test_text_reads_the_same_however_it_is_saved(encoding, given, compress):
    for text in TEXTS:
        for line_end in ("\n", "\r\n", "\r"):
            data = compress(text.replace("\n", line_end).encode(encoding))
            file = file_of(data, given and read_encoding(given))
            assert read_text(file, 1000) == text
            assert lines_of(read_chunks(file, 7)) == list(enumerate(text.splitlines(), 1))


@pytest.mark.parametrize("line", [1, 2, 50_000])
def test_a_byte_that_is_not_utf8_is_refused_with_its_line_and_the_option(line):
    data = "8 × 3\n".encode() * (line - 1) + "8 × 3\n".encode("cp1252")
    with pytest.raises(InputError, match=f"sample, line {line}: .* --encoding cp1252"):
        list(read_chunks(file_of(data), 1000))


def test_a_file_that_takes_no_such_option_is_not_told_of_it():
    with pytest.raises(InputError, match=r"Save it as UTF-8$"):
        read_text(file_of(b"\xd7", encoding=None), 100)


@pytest.mark.parametrize("name", ["klingon", "", "rot13", "a\0"])
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(InputError, match="not an encoding"):
        read_encoding(name)


def test_a_line_past_the_limit_is_refused_before_the_rest_is_read():
    data = gzip.compress(b"first\n" + b"1" * 2 * MAX_LINE_BYTES, 1)[:-9]  # Its end would fail.
    with pytest.raises(InputError, match=r"sample, line 2: .* 16 MB"):
        list(read_chunks(file_of(data)))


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
    with pytest.raises(NotDataError, match=r"sample is not text.* --encoding utf-16le"):
        read_text(file_of("text".encode("utf-16-le")), 10_000)
    with pytest.raises(InputError, match="over 100 bytes"):
        read_text(file_of(gzip.compress(b"a" * 101)), 100)


@pytest.mark.parametrize("seed", range(40))
def test_pieces_share_out_the_lines_wherever_they_are_cut(seed):
    dice = random.Random(seed)
    text = "".join(dice.choices("abé\n", k=200))
    data = text.replace("\n", dice.choice(["\n", "\r\n", "\r"]))
    data = data.encode(dice.choice(["utf-8", "utf-8-sig", "utf-16"]))
    file = file_of(dice.choice([bytes, bytes, gzip.compress])(data))
    points = line_points(
        file, dice.randint(8, 40), lambda chunks: ((at, 1) for c in chunks for at, _ in c.lines())
    )
    pieces = (chunks_between(file, *ends) for ends in itertools.pairwise(points))
    assert len(points) > 3
    assert lines_of(itertools.chain(*pieces)) == list(enumerate(text.splitlines(), 1))
