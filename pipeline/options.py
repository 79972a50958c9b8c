"""A search's options: how one is declared, and how the values that people type are read.

A flag, a config key and a Python argument all reach the same reader. It checks the value and
returns its one canonical form, which is plain JSON and reads back as itself.
"""

import dataclasses
import numbers
import os
import re
import typing
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from pipeline.errors import InputError
from pipeline.locations import Location, without_secrets

Reader: TypeAlias = Callable[[Any], Any]
Numbers: TypeAlias = str | int | Iterable[int | str]
"""Whole numbers as people give them: `952`, `"100-999"`, `"3, 6 25"`, a list or a `range`."""

INT64_MAX = 2**63 - 1

_Built = TypeVar("_Built")
_WHOLE = re.compile(r"[-+]?[0-9]{1,30}")
_RANGE = re.compile(r"(-?[0-9]+)-(-?[0-9]+)")
_AMOUNT = r"[0-9]{1,12}(?:\.[0-9]+)?"
_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86400}


@dataclasses.dataclass(frozen=True)
class Option:
    """What the command line, configs and the docs need to know of one option."""

    read: Reader
    help: str
    metavar: str = "N"
    main_flag: str = ""
    """The flag that help and errors give first, if that isn't the one made of its name."""
    aliases: tuple[str, ...] = ()
    repeated: bool = False
    """The flag may be given many times, and the reader then gets a list."""
    positional: bool = False
    """An argument of the command, with no flag."""
    paths: bool = False
    """Its values may be paths: in a config, relative ones start at the config's folder."""
    is_inline: Callable[[str], bool] | None = None
    """Tells which of such values are no path but the input itself, such as a typed puzzle."""

    def flags(self, name: str) -> list[str]:
        """Every flag of the field with this name, the main one first."""
        return list(filter(None, [self.main_flag, flag(name), *self.aliases]))


def option(default: Any, read: Reader, help: str, **details: Any) -> Any:
    """Declare a field of a search, with its default, its reader and its flag's help.

    `read` is given the value from a flag (as text), a config or Python. It returns the value to
    keep, which it must also accept, or raises `ValueError`. `details` may give a `metavar`.
    """
    return dataclasses.field(default=default, metadata={Option: Option(read, help, **details)})


def switch(help: str, default: bool = False) -> Any:
    """Declare a field of a search that is on or off, with its flag's help."""
    return option(default, boolean, help)


def declared(field: dataclasses.Field[Any]) -> Option | None:
    """The declaration behind a field, unless it is an ordinary dataclass field."""
    return field.metadata.get(Option)


def options_of(cls: type) -> dict[str, Option]:
    """A dataclass's options by name. One with no declaration is read as its annotation says."""
    fields = (field for field in dataclasses.fields(cls) if field.init)
    return {field.name: declared(field) or _from_annotation(cls, field.name) for field in fields}


def build(cls: type[_Built], given: Mapping[str, Any]) -> _Built:
    """A dataclass from the values of its flags, or of a config's keys."""
    options, values = options_of(cls), dict(given)
    for field in dataclasses.fields(cls):  # type: ignore[arg-type]
        if field.name in given and not declared(field):  # It reads the others itself.
            values[field.name] = _read(options[field.name], field.name, given[field.name])
        elif field.name in options.keys() - given and field.default is field.default_factory:
            raise InputError(f"{flag(field.name)} has no default: give it a value")
    return cls(**values)


def _from_annotation(cls: type, name: str) -> Option:
    try:
        kind = typing.get_type_hints(cls)[name]
    except (NameError, TypeError):  # It names something that only a type checker imports.
        kind = Any
    if kind is bool:
        return Option(boolean, "")

    def read(value: object) -> object:
        import msgspec.inspect

        info = msgspec.inspect.type_info(kind)
        choices = info.types if isinstance(info, msgspec.inspect.UnionType) else [info]
        given = [each for each in choices if not isinstance(each, msgspec.inspect.NoneType)]
        lists = msgspec.inspect.CollectionType | msgspec.inspect.TupleType
        is_list = all(isinstance(each, lists) for each in given)
        items = words(value) if is_list and isinstance(value, str) else value
        try:
            return msgspec.convert(items, kind, strict=False, dec_hook=lambda cls, text: cls(text))
        except msgspec.ValidationError:
            wanted = kind.__name__ if isinstance(kind, type) else str(kind).replace("typing.", "")
            raise InputError(f"{quoted(value)} is of the wrong type: it must be {wanted}") from None

    metavar = "N" if kind in (int, float) else "VALUE"
    return Option(read, "", metavar, paths=_has_paths(kind))


def _has_paths(kind: object) -> bool:
    return kind is Path or any(map(_has_paths, typing.get_args(kind)))


def read_fields(owner: Any) -> None:
    """Check the declared fields of a frozen dataclass, and give each its canonical value."""
    for field in dataclasses.fields(owner):
        option, value = declared(field), getattr(owner, field.name)
        if option is None or (value is None and field.default is None):
            continue
        object.__setattr__(owner, field.name, _read(option, field.name, value))


def _read(option: Option, name: str, value: object) -> Any:
    try:
        return option.read(value)
    except (ValueError, TypeError) as error:  # A user's reader may be `int`, say.
        prefix = "" if option.positional else f"{option.flags(name)[0]}: "
        kind = type(error) if isinstance(error, InputError) else InputError
        raise kind(f"{prefix}{error}") from None


def flag(name: str) -> str:
    """An option's name as the command line spells it."""
    return "--" + name.replace("_", "-")


def quoted(value: object) -> str:
    """A user's value, on one line and short enough for a message."""
    text = without_secrets(repr(value))
    return text if len(text) <= 60 else text[:57] + "..."


def boolean(value: object) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{quoted(value)} is not true or false")
    return value


def location(value: object) -> Location:
    """A path, a URL or an address."""
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str) or not text.strip() or "\0" in text:
        raise InputError(f"{quoted(value)} is not a path or an address")
    return Location(text)


def integer(value: object) -> int:
    """A whole number that fits a Parquet column, from a number or from its digits."""
    is_number = isinstance(value, (int, numbers.Integral)) and not isinstance(value, bool)
    if not is_number and not (isinstance(value, str) and _WHOLE.fullmatch(value.strip())):
        raise InputError(f"{quoted(value)} is not a whole number")
    number: int = int(value)  # type: ignore[call-overload]
    if abs(number) > INT64_MAX:
        raise InputError(f"{quoted(value)} is too large: numbers must be below 2^63")
    return number


def between(low: int, high: int = INT64_MAX) -> Callable[[object], int]:
    """A reader of one whole number from `low` to `high`."""

    def read(value: object) -> int:
        number = integer(value)
        if not low <= number <= high:
            rule = f"at least {low:,}" if high == INT64_MAX else f"from {low:,} to {high:,}"
            raise InputError(f"{number} is out of range: it must be {rule}")
        return number

    return read


def duration(value: object) -> float:
    """Seconds, from a number of them or from text such as `30s`, `90m`, `6h` or `1h30m`."""
    text = str(value).strip().lower()
    if re.fullmatch(_AMOUNT, text):
        return float(text)
    if not re.fullmatch(rf"(?:{_AMOUNT} ?[smhd] ?)+", text):
        raise InputError(f"{quoted(value)} is not a length of time, such as 30s, 90m, 6h or 7d")
    terms = re.findall(rf"({_AMOUNT}) ?([smhd])", text)
    return sum(float(amount) * _SECONDS_IN[unit] for amount, unit in terms)


def words(value: object) -> list[str]:
    """The items of a list, whether it came as a Python list or as text with spaces or commas."""
    if isinstance(value, str):
        return [word for word in re.split(r"[\s,]+", value.strip().strip("[]()")) if word]
    if isinstance(value, Iterable):
        return [word for item in value for word in words(item)]
    return [str(integer(value))]


def ranges(value: object) -> list[range]:
    """Numbers and ranges (`100-999`, ends included), in the order given and not expanded."""
    if isinstance(value, range) and value.step == 1:
        return [_range(value.start, value.stop - 1)] if value else []
    if isinstance(value, str):
        joined = re.sub(r"\s+-\s+|\s*(?:–|\.\.)\s*", "-", value)
        return [_range(*_ends(word)) for word in words(joined)]
    if isinstance(value, Iterable):
        return [span for item in value for span in ranges(item)]
    return [_range(value, value)]


def _ends(word: str) -> Sequence[str]:
    ends = _RANGE.fullmatch(word)
    return ends.groups() if ends else (word, word)


def _range(first: object, last: object) -> range:
    span = range(integer(first), integer(last) + 1)
    if not span:
        raise InputError(f"the range {first}-{last} is reversed: write {last}-{first}")
    return span


def merged(spans: Iterable[range]) -> list[range]:
    """The same numbers as the fewest ranges, ascending."""
    result: list[range] = []
    for span in sorted(spans, key=lambda span: span.start):
        if result and span.start <= result[-1].stop:
            result[-1] = range(result[-1].start, max(result[-1].stop, span.stop))
        else:
            result.append(span)
    return result


def ranges_text(spans: Iterable[range]) -> str:
    """Ranges as `ranges` reads them: `24,100-999`."""
    return ",".join(
        str(span.start) if span.stop - span.start == 1 else f"{span.start}-{span.stop - 1}"
        for span in spans
    )


def number_set(low: int, high: int = INT64_MAX, *, most: int) -> Callable[[object], str]:
    """A reader of one to `most` different numbers from `low` to `high`, kept as text."""

    def read(value: object) -> str:
        spans = merged(ranges(value))
        if not spans:
            raise InputError(f"{quoted(value)} is empty: give a number or a range")
        for end in (spans[0].start, spans[-1].stop - 1):
            between(low, high)(end)
        count = sum(span.stop - span.start for span in spans)
        if count > most:
            raise InputError(f"{quoted(value)} holds {count:,} numbers: the limit is {most:,}")
        return ranges_text(spans)

    return read


def expanded(value: object) -> list[int]:
    """Every number of a set that has been through `number_set`."""
    return [number for span in ranges(value) for number in span]
