"""Who is paid unlike their peers, and how sure is that?"""

import streamlit as st

from engine.analyses.outliers import OWN_FAMILIES, can_score, default_settings, outliers
from engine.data import views
from engine.figures.outliers import dollars_plot, funnel, rarity_plot
from engine.outliers.families import BUILT_IN
from engine.outliers.findings import findings, peers_of
from engine.outliers.listing import Listing
from engine.outliers.result import MEASURES, STRICTNESS
from pages.sections.outliers.comparison import outlier_comparison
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

LISTED, PLOTTED = 200, 18
STRICTNESSES = [20, 50, 100, 200, 500, 1000, STRICTNESS, 5000, 10_000]
COLUMNS: dict = {
    "rank": ("Rank", "count"),
    "provider_id": "Provider",
    "name": "Name",
    "specialty": "Specialty",
    "flagged": ("Flagged", "yes/no"),
    "excess_paid": ("Above peers", "dollars"),
    "excess_low": ("At least (95%)", "dollars"),
    "excess_high": ("At most (95%)", "dollars"),
    "reason": ("Reason", "long"),
}

dataset = dataset_with("Finding outliers")
if not can_score(dataset):
    lacking = "Comparing providers with peers needs a provider and a payment column. You can still model any number."
    heading("This table does not say who was paid what.", lacking)
    outlier_custom(dataset)
    st.stop()

result = fitted(outliers, dataset, default_settings(dataset))
top = st.container()
with section("Filters and strictness", "outlier_filters"):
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
            MEASURES.__getitem__,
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
    st.caption(f"To add code families, save your own as {OWN_FAMILIES} in the storage folder that Upload names.")
    download("Download the built-in code families", OWN_FAMILIES, BUILT_IN.read_bytes, quiet=True)
with top:
    heading(
        listing.finding(),
        f"About 1 in {listing.strictness:,} ordinary providers would be flagged too. The clearest cases come first, "
        "by dollars above peers, and the rest by how unusual they are. Click a dot to see that provider against peers.",
    )

names = views.providers(dataset)
rows = listing.rows(names, LISTED)
plotted = rows.dropna(subset="probability").head(PLOTTED)
models = {f"{fit.specialty}: {MEASURES[fit.measure]}": fit for fit in result.fits}
if len(plotted):
    left, right = st.columns(2, gap="medium")
    ids = list(plotted["provider_id"])
    with left:
        place = st.container()
        rarity = st.toggle(
            "Show how rare each quoted line is",
            help="The outlier probability from the Student-t model, with its credible intervals. It describes one "
            "line, while a rank weighs them all. It is not a probability of wrongdoing.",
            **in_address("rarity", False),
        )
        with place:
            figure = (rarity_plot if rarity else dollars_plot)(plotted)
            clicked = clickable_chart(figure, "outlier", lambda point: point[0])
    lead = plotted.iloc[ids.index(clicked) if clicked in ids else 0]
    with right:
        name = lead["name"] if isinstance(lead["name"], str) else lead["provider_id"]
        st.markdown(f"**{lead['rank']:,}\\. {plain(name)}.** {plain(lead['reason'])}")
        for line in findings(result, lead["provider_id"]).head(1).itertuples():
            chart(funnel(peers_of(result, line)))
            st.caption(f"Possible innocent reasons: {plain(line.innocent)}")
        if st.button("Open this provider", icon=":material/person_search:"):
            open_provider(lead["provider_id"])
table(rows, "outliers", COLUMNS, provider="provider_id", everything=lambda: listing.rows(names), height=300)
notes(result.notes)

if models and (box := section("What the model learned, and how well it fits", "inside")).open:
    with box:
        richest = max(models, key=lambda label: models[label].model.explained * models[label].model.rows)
        shown = models[st.selectbox("Model", list(models), **in_address("model", richest, among=models))]
        outlier_model(dataset, result, shown.specialty, shown.measure)
if models and (box := section("Comparison with other methods", "compared")).open:
    with box:
        outlier_comparison(dataset, result)
if (box := section("Model any column", "any_column")).open:
    with box:
        outlier_custom(dataset)
