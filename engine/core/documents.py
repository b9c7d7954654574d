"""Self-contained HTML documents that work offline and print cleanly. Every value is escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from engine import __version__
from engine.core import words

_environment = Environment(
    loader=PackageLoader("engine"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.globals["version"] = __version__
_environment.filters.update(
    dollars=words.dollars,
    about_dollars=words.about_dollars,
    count=words.count,
    day=words.day,
    number=words.number,
    percent=words.percent,
    plural=words.plural,
    listing=words.listing,
)


def render(template: str, **values: object) -> str:
    """Fill a template of `engine/templates`."""
    return _environment.get_template(template).render(values)
