import numpy as np
import pandas as pd

from hodgerank.report.horses import leading_horses

START = pd.Timestamp("2020-01-04")


def careers(**horses):
    """Each horse's (component, score) on the days from 1 January."""
    rows = [
        (pd.Timestamp(2020, 1, day), horse, component, score)
        for horse, runs in horses.items()
        for day, (component, score) in enumerate(runs, 1)
    ]
    table = pd.DataFrame(rows, columns=["date", "horse", "component", "hodge"]).astype({"component": "Int64"})
    return table.assign(form=table["hodge"])


def test_scores_of_other_components_are_neither_ranked_nor_drawn():
    rated = careers(
        island=[(1, 99)] * 5,
        joined=[(None, np.nan), (1, 50), (0, 1), (0, 2), (0, 3)],
        steady=[(0, 4)] * 5,
        retired=[(0, 9)] * 3,
    )
    leaders = leading_horses(rated, ["hodge", "hodge_rank"], "hodge", START)
    assert leaders.top["horse"].tolist() == ["steady", "joined"]
    assert leaders.histories.query("horse == 'joined'")["hodge"].dropna().tolist() == [1, 2, 3]
    assert (leaders.elsewhere, leaders.ratings) == (1, ["hodge"])

    by_form = leading_horses(rated, ["hodge", "form"], "form", START).top.set_index("horse")
    assert by_form.index[0] == "island"
    assert np.isnan(by_form.loc["island", "hodge"])
    assert leading_horses(rated, ["form"], "form", START).elsewhere == 0


def test_a_horse_with_few_runs_leads_only_where_too_few_have_more():
    newcomer = {"newcomer": [(0, 99)] * 4}
    regulars = {f"regular {score}": [(0, score)] * 5 for score in range(10)}
    assert leading_horses(careers(**newcomer, **regulars), ["hodge"], "hodge", START).top["hodge"].max() == 9
    few = leading_horses(careers(**newcomer, other=[(0, 1)] * 5), ["hodge"], "hodge", START)
    assert (few.top["hodge"].max(), few.fewest_runs) == (99, 4)
