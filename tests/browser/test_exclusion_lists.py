from engine.exclusions import lists, rulings
from scripts.driving import press, settle

NAMES = ["Jo Doe", "Al Roe", "Ed Poe"]


def test_lists_are_loaded_and_a_double_click_rules_on_one_candidate(claims, workspace, server, tab, tmp_path):
    dataset = claims(*({"provider_id": f"P{n}", "provider_name": name, "state": "ME"} for n, name in enumerate(NAMES)))
    entries = "".join(f"{name},2/15/1970,1/15/2020,1/15/2029\n" for name in NAMES)
    (tmp_path / "state.csv").write_text(f"Name,DOB,Exclusion Date,Released\n{entries}", encoding="utf-8")
    (tmp_path / "oig.csv").write_text("NPI,EXCLDATE\n1000000004,20200101\n", encoding="utf-8")
    tab.goto(f"{server.url}/leads?dataset={dataset.link}")
    settle(tab)
    tab.get_by_text("Exclusion lists", exact=True).click()
    tab.locator("input[type=file]").set_input_files([tmp_path / "state.csv", tmp_path / "oig.csv"])
    tab.get_by_role("radiogroup").get_by_text("The day the exclusion ended").click()
    press(tab, "Use these 2 lists")
    assert [(kept.name, kept.ended) for kept in lists.in_use(workspace)] == [("state.csv", 3), ("oig.csv", 0)]

    def ruled():
        return [(each.body["provider_id"], each.body["same"]) for each in dataset.records.history(rulings.RULING)]

    confirm = tab.get_by_role("button", name="Confirm the match")
    confirm.dblclick()
    settle(tab)
    assert ruled() == [("P0", True)]
    assert confirm.is_disabled()

    press(tab, "Next to check")
    confirm.dblclick(delay=200)  # Slow enough for the page to be redrawn between the clicks
    settle(tab)
    assert ruled() == [("P0", True), ("P1", True)]
    assert "Al Roe" in tab.get_by_role("combobox", name="Candidate").input_value()
