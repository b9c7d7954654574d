"""The ways of looking for a scheme. Each module here is one check, and is found without being listed anywhere."""

import importlib
import pkgutil
from functools import cache

from engine.checks.shared.check import Check


@cache
def all_checks() -> dict[str, type[Check]]:
    """Every check by its name, which is also its module's. Those that can weigh most come first."""
    modules = [module.name for module in pkgutil.iter_modules(__path__) if not module.ispkg]
    checks = sorted(map(_check_in, modules), key=lambda check: check.strengths[::-1], reverse=True)
    return {check.name: check for check in checks}


def _check_in(name: str) -> type[Check]:
    module = importlib.import_module(f"{__name__}.{name}")
    classes = [value for value in vars(module).values() if isinstance(value, type)]
    (check,) = (each for each in classes if issubclass(each, Check) and each.__module__ == module.__name__)
    return check
