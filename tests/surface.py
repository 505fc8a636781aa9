"""The public surface as plain data: names, arguments, commands and flags."""

import argparse
import dataclasses
import importlib
import inspect

import bertscore
from bertscore.cli.main import COMMANDS

INTEGRATIONS = {
    "training": ["compute_metrics", "reward"],
    "ray": ["score_dataset"],
    "torchmetrics": ["BERTScore"],
}


def arguments(function):
    """Positional arguments in order, then keyword-only ones, each with its default."""
    found = {"positional": [], "keywords": []}
    for one in inspect.signature(function).parameters.values():
        text = str(one.replace(annotation=one.empty))
        found["positional" if one.kind <= one.VAR_POSITIONAL else "keywords"].append(text)
    return {kind: " ".join(names) for kind, names in found.items()}


def members(name, value):
    if not inspect.isclass(value):
        return {name: arguments(value) if inspect.isfunction(value) else {}}
    if issubclass(value, Exception):
        return {name: {"bases": " ".join(base.__name__ for base in value.__mro__)}}
    found = {name: arguments(value)}
    fields = [f.name for f in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
    for member in [*fields, *getattr(value, "_fields", ()), *vars(value)]:
        if not member.startswith("_"):
            found |= members(f"{name}.{member}", vars(value).get(member))
    return found


def flags(command):
    parser = argparse.ArgumentParser()
    importlib.import_module(f"bertscore.cli.{command}").configure(parser)
    found = {}
    for number, action in enumerate(a for a in parser._actions if not a.option_strings):
        found[f"argument {number}"] = str(action.nargs)
    for action in parser._actions:
        for flag in action.option_strings:
            found[flag] = " ".join([str(action.nargs), *map(str, action.choices or ())])
    return found


def current(integrations=tuple(INTEGRATIONS)):
    names = {}
    for name in bertscore.__all__:
        names |= members(name, getattr(bertscore, name))
    for module in integrations:
        for name in INTEGRATIONS[module]:
            value = getattr(importlib.import_module(f"bertscore.integrations.{module}"), name)
            names[f"integrations.{module}.{name}"] = arguments(value)
    return {"names": names, "commands": {name: flags(name) for name in ["score", *COMMANDS]}}
