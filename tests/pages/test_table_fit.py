from pages.widgets.table_fit import NARROW_ROOM, ROOM, Content, fit

SENTENCE = "Billed 2.76 visits per patient for 99214 in 2023, where the median of 87 peers in an office is 1.33. "


def test_short_texts_keep_rows_of_one_line():
    assert fit({"name": Content("Provider", ["Ada Example"]), "paid": Content("Paid", ["$1,200"])}).row_height is None


def test_longer_sentences_get_taller_rows_and_stay_in_the_window():
    fits = [
        fit({"name": Content("Provider", ["Ada Example"]), "why": Content("Why", [SENTENCE * times], True, True)})
        for times in (2, 5)
    ]
    assert fits[0].row_height < fits[1].row_height
    assert all(sum(each.widths.values()) <= ROOM for each in fits)


def test_one_endless_word_is_no_wider_than_the_window():
    assert fit({"note": Content("Note", ["x" * 5000], wraps=True)}).widths == {"note": NARROW_ROOM}
