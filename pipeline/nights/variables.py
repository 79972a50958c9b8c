"""`${NAME}` in a config's text stands for that environment variable, and `$${` for a plain `${`."""

import os
import re

from pipeline.errors import InputError

_REFERENCE = re.compile(r"\$\$\{|\$\{(?:([A-Za-z_][A-Za-z0-9_]*)\})?")


class UnsetVariableError(InputError):
    """The config may be sound in another environment, such as cron's."""


def expand(text: str) -> str:
    """No error repeats the text, which may be a secret."""
    return _REFERENCE.sub(_replacement, text)


def names_in(text: str) -> list[str]:
    return list(filter(None, _REFERENCE.findall(text)))


def _replacement(reference: re.Match[str]) -> str:
    if reference[0] == "$${":
        return "${"
    if not (name := reference[1]):
        raise InputError("a variable is written ${NAME}, and a plain ${ is written $${")
    # An empty one would turn "${DATA}/runs" into a folder at the root.
    if not (value := os.environ.get(name)):
        raise UnsetVariableError(
            f"the variable {name} is {'not set' if value is None else 'empty'}"
        )
    return value
