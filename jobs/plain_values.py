"""Spares every command the import of pydantic, which takes about a tenth of a second.

Recent versions of Typer load it to convert any value but a switch's, also text that needs no
converting. Other versions are left as they are.
"""

from typing import Any, get_args

from typer.core import TyperCommand

_TEXTS = (str, str | None, list[str], list[str] | None)


class PlainCommand(TyperCommand):
    def get_params(self, ctx: Any) -> Any:
        return with_switches_off(super().get_params(ctx))


def with_switches_off(parameters: list[Any]) -> list[Any]:
    """Typer's own, such as `--help`, default to None, which it would convert."""
    for each in parameters:
        if getattr(each, "is_flag", False) and each.default is None:
            each.default = False
    return parameters


def pass_text_through(parameter: Any, annotation: object) -> None:
    converted = parameter.process_value

    def process_value(ctx: Any, value: object) -> object:
        typed = (list(value) or None) if isinstance(value, list | tuple) else value
        if isinstance(typed, str | list):
            return typed
        return converted(ctx, value) if parameter.required else None

    uses_pydantic = hasattr(parameter, "get_runtime_param")
    if uses_pydantic and (get_args(annotation) or [annotation])[0] in _TEXTS:
        parameter.process_value = process_value
