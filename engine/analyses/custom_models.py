"""Models of the user's own choosing: the rows and columns on offer, and the fit."""

from dataclasses import dataclass

import pandas as pd

from engine.core.cache import analysis
from engine.core.runner import Runner
from engine.core.table import Table, quote
from engine.data import ROLES, Dataset, views
from engine.errors import InputError
from engine.outliers.custom import CustomModel, CustomSettings, model_column

SOURCES = {"services": "Each provider's billing of a code", "providers": "Providers", "table": "The file's own rows"}
_LABELS = {role: about.label for role, about in ROLES.items()} | {"provider_id": "Provider", "lines": "Number of lines"}


@dataclass(frozen=True)
class Choices:
    """The columns that a custom model can use, and settings to start from."""

    numbers: tuple[str, ...]
    categories: tuple[str, ...]
    amounts: tuple[str, ...]  # the numbers that are dollars
    start: CustomSettings

    def offer(self, settings: CustomSettings) -> bool:
        """Whether every column that the settings name is here."""
        columns = {None, *self.numbers, *self.categories}
        return settings.response in self.numbers and {*settings.predictors, settings.by} <= columns


def sources(dataset: Dataset) -> list[str]:
    if not dataset.has("provider_id"):
        return ["table"]
    return list(SOURCES) if dataset.has("code") else ["providers", "table"]


def _source(dataset: Dataset, source: str) -> tuple[Table, dict[str, str]]:
    """A source's table, and its column for each name that users see."""
    if source == "table":
        table = views.frame(dataset)
        return table, {name: name for name in table.columns}
    table = views.services(dataset) if source == "services" else views.providers(dataset)
    return table, {_LABELS.get(name, name[:1].upper() + name[1:].replace("_", " ")): name for name in table.columns}


@analysis("Reading the columns")
def custom_choices(dataset: Dataset, source: str, runner: Runner) -> Choices:
    table, columns = _source(dataset, source)
    tests = ", ".join(f"coalesce(min({quote(name)}) < max({quote(name)}), false)" for name in columns.values())
    varies = table.query(f"select {tests} from t").iloc[0]
    kinds = table.query("from t limit 0").select_dtypes("number").columns
    usable = {name: column for (name, column), ok in zip(columns.items(), varies, strict=True) if ok}
    numbers = tuple(name for name, column in usable.items() if column in kinds)
    if not numbers:
        raise InputError("These rows have no column of numbers that vary, so there is nothing to model.")

    def named(*roles: str) -> list[str]:
        wanted = [dataset.roles.get(role) for role in roles] if source == "table" else roles
        return [name for name, column in usable.items() if column in wanted]

    response = next((name for name in named("paid") if name in numbers), numbers[0])
    predictors = tuple(name for name in named("code", "services", "beneficiaries") if name != response)
    start = CustomSettings(source, response, predictors, next(iter(named("specialty")), None))
    amounts = tuple(named("paid", "standardized_paid", "allowed", "charged"))
    return Choices(numbers, tuple(name for name in usable if name not in numbers), amounts, start)


@analysis("Fitting your model")
def custom_model(dataset: Dataset, settings: CustomSettings, runner: Runner) -> CustomModel:
    table, columns = _source(dataset, settings.source)
    used = dict.fromkeys(filter(None, [settings.response, *settings.predictors, settings.by]))
    if missing := [name for name in used if name not in columns]:
        raise InputError(f"These rows have no column “{missing[0]}”.")
    roles = dataset.roles if settings.source == "table" else {role: role for role in ROLES}
    naming = [roles[role] for role in ("provider_id", "code", "year") if roles.get(role) in table.columns]
    naming = naming or table.columns[:1]
    selected = ", ".join(quote(columns[name]) for name in used)
    frame = table.query(f"select {selected}, concat_ws(' · ', {', '.join(map(quote, naming))}) from t")
    names = pd.DataFrame({"label": frame.iloc[:, -1]})
    if settings.source == "table":  # The other sources add up many rows of the file.
        names = names.join(views.frame_origins(dataset).frame())
    return model_column(frame.iloc[:, :-1].set_axis(list(used), axis=1), names, settings, runner)
