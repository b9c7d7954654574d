import pandas as pd
import pytest

from engine.figures import explore, profiles, provider, schemes


def monthly_figures(months):
    figures = dict.fromkeys(["paid", "marked", "rest", "own", "usual", "value", "peers"], 1.0)
    figures |= dict.fromkeys(["peer_low", "peer_median", "peer_high"], 1.0)
    rows = pd.DataFrame(dict.fromkeys(["period", "label", "month", "measure", "key"], months) | figures)
    yield provider.payments_over_time(rows, True, "Marked")
    yield schemes.parts(rows, "Title", "Paid", ("Marked", "Other"))
    yield schemes.share_by_month(rows, months[0], "Title", "Share")
    yield profiles.trend_among_peers(rows, "month", "Paid")
    yield explore.grouped(rows.assign(label="A month"), "Title", True, True)


@pytest.mark.parametrize("months, step", [(2, "M1"), (12, "M2"), (36, "M6"), (120, "M24")])
def test_months_are_marked_as_months_and_never_crowded(months, step):
    for figure in monthly_figures(pd.date_range("2023-11-01", periods=months, freq="MS")):
        axis = figure.layout.xaxis
        assert (axis.type, axis.tick0, axis.dtick, axis.tickformat) == ("date", "2023-11-01", step, "%b %Y")


def test_days_keep_their_own_scale():
    rows = pd.DataFrame({"key": pd.date_range("2023-11-01", periods=9), "label": "A day", "value": 1.0})
    assert explore.grouped(rows, "Title", True, True).layout.xaxis.dtick is None
