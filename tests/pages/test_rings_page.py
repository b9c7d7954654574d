from engine.data import open_dataset
from engine.data.demo import paper_dataset
from engine.data.simulator.market import MarketShape, simulate_market


def words_on(app):
    return " ".join(element.value for element in app.markdown).replace("\\", "")


def test_the_group_practice_shows_its_innocent_reason(page, demo):
    app = page("rings", demo)
    assert "5 groups of providers share far more patients" in words_on(app)
    assert "Nothing in this file explains the overlap" in words_on(app)
    app.selectbox[0].set_value(5).run()
    assert "All 5 bill through one organisation" in words_on(app)


def test_a_link_opens_its_ring(page, demo):
    assert "mostly a nursing home" in words_on(page("rings", demo, ring="4"))


def test_new_rings_are_marked(page, demo):
    app = page("rings", demo)
    app.toggle[0].set_value(True).run()
    assert "New since 1 January 2024: 1." in words_on(app)


def test_no_rings_is_a_finding(page, workspace):
    assert "No group of providers shares" in words_on(page("rings", paper_dataset(workspace.demo())))


def test_a_file_of_bare_links_shows_no_dollars(page, workspace, tmp_path):
    links = simulate_market(MarketShape(300, 5_000, 25_000, 2, rings=1), 7).links()
    links[["provider_id", "beneficiary_id"]].to_csv(tmp_path / "links.csv", index=False)
    app = page("rings", open_dataset(workspace, [tmp_path / "links.csv"]))
    assert "1 group of providers shares" in words_on(app)
    assert not any("paid" in table.value for table in app.dataframe)
