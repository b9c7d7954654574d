"""What the Co-clusters and Memberships pages share: their dataset, and one set of settings for it."""

from dataclasses import replace

import streamlit as st

from engine import demo
from engine.analyses.coclusters import attribute_values, coclusters, has_attributes, nouns_of
from engine.coclustering.report import Coclusters
from engine.coclustering.settings import MOST_CLUSTERS, Belief, Settings
from engine.core.words import listing
from engine.data import Dataset
from pages.widgets import (
    current_dataset,
    dataset_with,
    fitted,
    fitted_so_far,
    heading,
    notes,
    recall,
    remember,
    section,
)
from pages.widgets.memory import OUTGROWN, digest

MODELS = {
    ("degree-corrected", False): "Allow for size (recommended)",
    ("degree-corrected", True): "Allow for size, and count every visit",
    ("bernoulli", False): "As published by Ekin and colleagues (Bernoulli)",
}
REMEMBERED = "cocluster settings"
Choices = dict[str, list[str]]


def clusterable_dataset() -> Dataset:
    dataset = current_dataset()
    if dataset and nouns_of(dataset, Settings()):
        return dataset
    return dataset_with("Co-clustering", "provider_id", "beneficiary_id")


def found_clusters(dataset: Dataset, settings: Settings) -> Coclusters:
    """With everyone in one cluster there is nothing to draw, so the page says so and stops."""
    result = fitted(coclusters, dataset, settings)
    if all(len(side.clusters) == 1 for side in result.sides):
        heading(result.finding, "To divide them all the same, set the number of clusters under Settings.")
        notes(result.notes)
        st.stop()
    return result


def chosen_settings(dataset: Dataset) -> Settings:
    """The settings in use, with a collapsed place to change them."""
    usual = demo.cocluster_settings(dataset)
    settings = recall(REMEMBERED, Settings) or usual
    if not _still_fit(dataset, settings):
        notes([OUTGROWN])
        settings = usual
    changed = settings != usual
    with section("Settings (changed)" if changed else "Settings", "cocluster_settings") as box:
        if box.open:
            _change(dataset, settings, changed)
    return settings


def _still_fit(dataset: Dataset, settings: Settings) -> bool:
    if not nouns_of(dataset, settings):
        return False
    if not settings.informed:
        return True
    return has_attributes(fitted(attribute_values, dataset, Settings(codes=settings.codes)), settings)


def _change(dataset: Dataset, settings: Settings, changed: bool) -> None:
    key = f"cocluster {digest(dataset.id, settings)}"
    # Outside the form, since it decides what the form asks.
    codes = dataset.has("beneficiary_id", "code") and st.toggle(
        "Group providers by the codes they bill, not the patients they see", settings.codes, key=f"{key} codes"
    )
    nouns = nouns_of(dataset, Settings(codes=codes)) or []
    if (choices := fitted_so_far(attribute_values, dataset, Settings(codes=codes))) is None:
        return
    with st.form(f"{key} form", border=False):
        wanted = _edited(settings, codes, nouns, choices, key)
        with st.container(horizontal=True):
            again = st.form_submit_button("Fit again", type="primary")
            reset = st.form_submit_button("Back to the defaults", disabled=not changed)
    if again or reset:
        remember(REMEMBERED, wanted if again else None)
        st.rerun()


def _edited(settings: Settings, codes: bool, nouns: list[str], choices: list[Choices], key: str) -> Settings:
    current = list(MODELS).index((settings.model, settings.visits))
    model, visits = st.radio("Model", list(MODELS), current, MODELS.__getitem__, key=f"{key} model", horizontal=True)
    covariates = settings.provider_covariate, settings.beneficiary_covariate
    clusters, informing = [], []
    for column, noun, number, attributes, name in zip(
        st.columns(2), nouns, settings.clusters, choices, covariates, strict=True
    ):
        label, empty = f"Number of {noun} clusters", "Chosen from the data"
        clusters.append(column.number_input(label, 1, MOST_CLUSTERS, number, placeholder=empty, key=f"{key} {label}"))
        label, index = f"An attribute that informs a {noun}'s cluster", _position(name, attributes)
        informing.append(column.selectbox(label, attributes, index, _spoken, placeholder="None", key=f"{key} {label}"))
    lacking = [f"{noun}s" for noun, attributes in zip(nouns, choices, strict=True) if not attributes]
    beliefs = () if lacking else tuple(_beliefs(settings, choices, nouns, key))
    if lacking:
        st.caption(
            "Your own knowledge of who serves whom cannot be added here. It names each side by an attribute, such "
            f"as a specialty or an age, and this dataset has none for its {listing(lacking, 'or')}."
        )
    return replace(
        settings,
        model=model,
        visits=visits,
        codes=codes,
        provider_clusters=clusters[0],
        beneficiary_clusters=clusters[1],
        provider_covariate=informing[0],
        beneficiary_covariate=informing[1],
        beliefs=beliefs,
    )


def _beliefs(settings: Settings, choices: list[Choices], nouns: list[str], key: str) -> list[Belief]:
    """The page takes one belief; the command takes any number."""
    st.caption("Your own knowledge, if you wish. It settles doubtful members; clear links outweigh it.")
    held = settings.beliefs[0] if settings.beliefs else Belief("", "", "", "")
    before = (held.provider_attribute, held.provider_value), (held.beneficiary_attribute, held.beneficiary_value)
    *columns, last = st.columns(3)
    named = []
    for column, label, side, pair in zip(
        columns, (f"These {nouns[0]}s", f"serve these {nouns[1]}s"), choices, before, strict=True
    ):
        pairs = {(name, value): f"{_spoken(name)}: {value}" for name, values in side.items() for value in values}
        index = _position(pair, pairs)
        named.append(column.selectbox(label, pairs, index, pairs.__getitem__, placeholder="None", key=f"{key} {label}"))
    strength = last.slider("How sure you are", 50, 99, round(100 * held.strength), format="%d%%", key=f"{key} sure")
    if any(named) and not all(named):
        st.toast("Your knowledge was not used: it needs a choice on both sides.", duration="long")
    return [Belief(*named[0], *named[1], strength / 100)] if named[0] and named[1] else []


def _position(option: object, options: dict) -> int | None:
    return list(options).index(option) if option in options else None


def _spoken(attribute: str) -> str:
    return attribute.replace("_", " ").capitalize()
