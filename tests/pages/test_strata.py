from engine.analyses.strata import default_design
from engine.casework.designs import saved_designs


def test_the_demo_opens_on_profiles_with_a_much_smaller_sample(page, demo):
    app = page("strata", demo)
    needed = next(each.value for each in app.dataframe if "method" in each.value or "units_needed" in each.value)
    simple, conventional, clusters, ours = needed["units_needed_held_out"]
    assert ours < min(simple, conventional, clusters) / 2
    assert not app.warning
    assert "Paid" not in default_design(demo).rules.variables


def test_an_edited_threshold_changes_the_sample_and_is_what_gets_saved(page, demo):
    app = page("strata", demo)
    boxes = [each for each in app.text_input if each.key and each.key.startswith("thresholds")]
    assert len({box.label for box in boxes}) == len(boxes)
    app.text_input(boxes[0].key).set_value("12,34").run()
    assert "must be a number" in app.warning[0].value
    app.text_input(boxes[0].key).set_value("$1,234").run()
    assert "With your thresholds" in app.info[0].value
    next(each for each in app.button if each.label == "Save and draw a sample").click().run()
    (saved,) = saved_designs(demo).values()
    assert 1234.0 in [split.threshold for _, _, split in saved.design.rules.splits()]


def test_own_cut_points_are_saved_and_opened_again(page, demo):
    def press(label):
        next(each for each in app.button if each.label == label).click().run()
        assert not app.exception

    app = page("strata", demo)
    next(each for each in app.selectbox if each.label == "Or cut this column yourself").set_value("Cases")
    next(each for each in app.text_input if each.label == "At").set_value("50, 200")
    press("Cut the strata")
    press("Save and draw a sample")
    (key,) = saved_designs(demo)
    app = page("strata", demo, saved=key)
    assert app.dataframe[0].value["rule"].tolist() == [
        "Cases is under 50",
        "Cases is 50 to under 200",
        "Cases is 200 or more",
    ]
    press("Change its thresholds")
    assert [each.value for each in app.text_input if each.key and each.key.startswith("thresholds")] == ["50", "200"]
