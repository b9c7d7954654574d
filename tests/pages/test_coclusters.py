import pandas as pd

from engine.analyses.coclusters import coclusters
from engine.coclustering.settings import Settings
from engine.data import open_dataset, views
from engine.data.demo import playing


def words(app):
    return " ".join(part.value for part in [*app.markdown, *app.caption, *app.info]).replace("\\", "")


def test_coclusters_lead_with_the_finding_and_whether_to_trust_it(page, demo):
    result = coclusters(demo, Settings())
    app = page("coclusters", demo)
    assert result.finding in words(app)
    assert result.trust.sentence in words(app)
    assert app.dataframe[0].value["members"].sum() == len(result.providers.members)


def test_the_number_of_clusters_can_be_overridden(page, demo):
    app = page("coclusters", demo, cocluster_settings="True")
    app.number_input[0].set_value(2)
    next(button for button in app.button if button.label == "Fit again").click().run()
    assert "providers fall into 2 clusters" in words(app)


def test_any_member_can_be_looked_up(page, demo):
    provider = views.providers(demo).frame()["provider_id"][3]
    app = page("memberships", demo)
    app.text_input[0].set_value(provider).run()
    assert any(f"Provider {provider} is likeliest in cluster" in title.proto.body for title in app.get("html"))
    app.text_input[0].set_value("nobody").run()
    assert "No provider with that id" in words(app)


def test_a_file_without_patients_or_codes_is_told_what_it_lacks(page, workspace, tmp_path):
    pd.DataFrame({"provider_id": ["A", "B"], "paid": [5, 7]}).to_csv(tmp_path / "totals.csv", index=False)
    assert "beneficiary_id" in words(page("coclusters", open_dataset(workspace, [tmp_path / "totals.csv"])))


def test_a_newcomer_with_a_providers_patients_joins_its_cluster(page, demo):
    providers = coclusters(demo, Settings()).providers
    busiest = providers.members.where(id=playing("high volume")).iloc[0]
    patients = views.links(demo).where(provider_id=busiest["id"])["beneficiary_id"][:20]
    app = page("memberships", demo, membership_tab="Place a newcomer")
    app.text_area[0].set_value("\n".join([*patients, "unknown"]))
    app.run()
    assert f"likeliest in cluster {providers.names[busiest['cluster'] - 1]}" in words(app)
    assert "20 of its 21 patients" in words(app)
