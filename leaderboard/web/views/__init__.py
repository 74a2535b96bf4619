"""One module for each group of routes, which it holds in `blueprint`."""

import pkgutil
from importlib import import_module

from flask import Blueprint


def blueprints() -> list[Blueprint]:
    modules = pkgutil.walk_packages(__path__, f"{__name__}.")
    return [import_module(module.name).blueprint for module in modules if not module.ispkg]
