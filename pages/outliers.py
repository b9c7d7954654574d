"""Who is paid unlike their peers, and how sure is that?"""

from dataclasses import replace

import streamlit as st

from engine.analyses.outliers import OWN_FAMILIES, can_score, default_settings, outliers
from engine.data import views
from engine.figures.outliers import dollars_plot, funnel, rarity_plot
from engine.outliers.families import BUILT_IN
from engine.outliers.findings import comparisons, peers_of
from engine.outliers.listing import Listing
from engine.outliers.result import PEERS
from engine.outliers.sentences import measure_label
from engine.outliers.tuning import STRICTNESS
from pages.sections.outliers.backtest import outlier_backtest
from pages.sections.outliers.custom import outlier_custom
from pages.sections.outliers.model import outlier_model
from pages.widgets import (
    chart,
    clickable_chart,
    dataset_with,
    download,
    fitted,
    heading,
    in_address,
    notes,
    open_provider,
    plain,
    section,
    table,
)
from pages.widgets.memory import from_address

LISTED, PLOTTED = 200, 18
STRICTNESSES = [20, 50, 100, 200, 500, 1000, STRICTNESS, 5000, 10_000]
COLUMNS: dict = {
    "rank": ("Rank", "count"),
    "name": "Provider",
    "flagged": ("Flagged", "yes/no"),
    "reason": ("Reason", "long"),
    "excess_paid": ("Above peers", "dollars"),
    "excess_low": ("At least (95%)", "dollars"),
    "excess_high": ("At most (95%)", "dollars"),
    "specialty": "Specialty",
    "provider_id": "Provider id",
}

dataset = dataset_with("Finding outliers")
if not can_score(dataset):
    lacking = "Comparing providers with peers needs a provider and a payment column. You can still model any number."
    heading("This table does not say who was paid what.", lacking)
    outlier_custom(dataset)
    st.stop()

settings = default_settings(dataset)
result = fitted(outliers, dataset, replace(settings, peers=from_address("peers", settings.peers, PEERS)))
top = st.container()
with section("Filters, peers and strictness", "outlier_filters"):
    specialties, states, measures = map(Listing(result).choices, ("specialty", "state", "measure"))
    left, middle, right = st.columns(3)
    listing = Listing(
        result,
        left.selectbox(
            "Specialty", specialties, None, placeholder="All", **in_address("outlier_specialty", None, specialties)
        ),
        middle.selectbox("State", states, None, placeholder="All", **in_address("outlier_state", None, states)),
        right.selectbox(
            "Stands out on",
            measures,
            None,
            lambda name: measure_label(name, result.verb),
            placeholder="Anything",
            **in_address("measure", None, measures),
        ),
        st.select_slider(
            "Flag what is rarer among ordinary providers than",
            STRICTNESSES,
            format_func="1 in {:,}".format,
            help="A looser setting finds more, and flags more honest providers. Ranks and Leads stay the same.",
            **in_address("one_in", STRICTNESS, among=STRICTNESSES),
        ),
    )
    st.selectbox(
        "Compare each provider with",
        PEERS,
        format_func=PEERS.__getitem__,
        help="Where those are too few, the next wider circle is used. Leads always uses the first.",
        **in_address("peers", settings.peers, PEERS),
    )
    st.caption(f"To add code families, save your own as {OWN_FAMILIES} in the storage folder that Upload names.")
    download("Download the built-in code families", OWN_FAMILIES, BUILT_IN.read_bytes, quiet=True)
with top:
    heading(
        listing.finding(),
        f"Chance alone flags about 1 in {listing.strictness:,} providers, and honest differences flag more. "
        "Ranks weigh rarity and dollars. Click a dot to compare that provider.",
    )

names = views.providers(dataset)
rows = listing.rows(names, LISTED)
plotted = rows.dropna(subset="probability").head(PLOTTED)
models = {test: model for fit in result.fits for test, model in fit.tests.items()}
if len(plotted):
    left, right = st.columns(2, gap="medium")
    ids = list(plotted["provider_id"])
    with left:
        place = st.container()
        rarity = st.toggle(
            "Show how rare each provider is",
            help="The outlier probability from the Student-t model, with its credible intervals. A rank also weighs "
            "the measure and the size of the practice. It is not a probability of wrongdoing.",
            **in_address("rarity", False),
        )
        with place:
            figure = rarity_plot(plotted) if rarity else dollars_plot(plotted, result.verb)
            clicked = clickable_chart(figure, "outlier", lambda point: point[0])
    lead = plotted.iloc[ids.index(clicked) if clicked in ids else 0]
    with right:
        name = lead["name"] if isinstance(lead["name"], str) else lead["provider_id"]
        st.markdown(f"**{lead['rank']:,}\\. {plain(name)}.** {plain(lead['reason'])}")
        for quoted in comparisons(result, lead["provider_id"]).head(1).itertuples():
            chart(funnel(peers_of(result, quoted)))
            st.caption(f"**To rule out:** {plain(quoted.innocent)}")
        if st.button("Open this provider", icon=":material/person_search:"):
            open_provider(lead["provider_id"])
short = rows.assign(reason=rows["headline"], name=rows["name"].fillna(rows["provider_id"]))
table(
    short, "outliers", COLUMNS, provider="provider_id", everything=lambda: listing.rows(names), hidden=["provider_id"]
)
shown = f"These are the first {LISTED}. " if len(rows) == LISTED else ""
st.caption(f"{shown}The download has every provider that the filters allow, with each reason in full.")
notes(result.notes)

if models and (box := section("What the model learned, and how well it fits", "inside")).open:
    with box:
        test = st.selectbox("Test", list(models), **in_address("model", next(iter(models)), among=models))
        outlier_model(dataset, result, test, models[test])
if (box := section("Backtest on known outcomes", "backtest")).open:
    with box:
        outlier_backtest(dataset)
if (box := section("Model any column", "any_column")).open:
    with box:
        outlier_custom(dataset)
