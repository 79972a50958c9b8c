"""The first sheet of an `.xlsx` or `.ods` workbook, as CSV. It can't be streamed."""

import csv
import io
import re
import zipfile

from pipeline.errors import InputError
from pipeline.inputs.files import File, NotDataError, open_seekable

MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
"""How a zip archive begins, and an old `.xls`, which is refused."""

_MAX_UNZIPPED_BYTES = 2**27
_FIRST_SHEET = "xl/worksheets/sheet1.xml"
_MAX_CELLS = 2**23
_EXACT_DIGITS = 1e15
"""A spreadsheet keeps fifteen digits of a number."""


def as_csv(file: File) -> bytes:
    """From the cell A1, so that a line is a row, and a grid keeps an empty first column."""
    from python_calamine import CalamineError, CalamineWorkbook

    too_large = InputError(
        f"{file.name} is too large: a workbook may have {_MAX_CELLS:,} cells, and "
        f"{_MAX_UNZIPPED_BYTES >> 20} MB unzipped. Save it as CSV"
    )
    try:
        with open_seekable(file) as stream:
            with zipfile.ZipFile(stream) as archive:
                size = sum(each.file_size for each in archive.infolist())
                if size > _MAX_UNZIPPED_BYTES or _declared_cells(archive) > _MAX_CELLS:
                    raise too_large
            stream.seek(0)
            workbook = CalamineWorkbook.from_filelike(stream)
        sheet = workbook.get_sheet_by_index(0, load_merged_cells=False)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise NotDataError(
            f"{file.name} can't be read as an .xlsx or .ods workbook ({error}). Save it as CSV, "
            "or unzip it"
        ) from None
    if (sheet.total_height + 1) * (sheet.total_width + 1) > _MAX_CELLS:
        raise too_large
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell_text, row) for row in rows)
    return text.getvalue().encode()


def _declared_cells(archive: zipfile.ZipFile) -> int:
    """Calamine takes memory for every cell up to the last, so a stray value can take gigabytes."""
    if _FIRST_SHEET not in archive.namelist():
        return 0
    with archive.open(_FIRST_SHEET) as sheet:
        last = re.search(rb'<dimension ref="\w+:([A-Z]+)([0-9]+)"', sheet.read(2**12))
    if not last:
        return 0
    return int(last[2]) * sum(26**at * (letter - 64) for at, letter in enumerate(last[1][::-1]))


def _cell_text(cell: object) -> str:
    if isinstance(cell, int | float) and abs(cell) >= _EXACT_DIGITS:
        return f"{cell:E}"
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(getattr(cell, "value", cell))  # An error such as #N/A has a value.
