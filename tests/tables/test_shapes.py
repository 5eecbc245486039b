"""Filters, wide tables, the order of levels, and R's files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rdata
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import manymodels as mm
from manymodels.cli.commands import main

PEOPLE = pd.DataFrame(
    {
        "id": [1, 2, 3, 4, 5, 6],
        "Age (y)": [17, 25, np.nan, 40, 31, 19],
        "group": ["pilot", "a & b", "a & b", None, "c", "c"],
        "pre.score": [1.5, 2, 3, 4, 5, -6],
        "passed": [True, True, False, True, False, True],
    }
)
PUZZLES = mm.datasets.load("puzzles")
WIDE = PUZZLES.pivot(index="ID", columns=["shape", "color"], values="RT")
WIDE = WIDE.set_axis([f"RT_{shape}_{color}" for shape, color in WIDE], axis=1).reset_index()


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("`age (y)` >= 18", [2, 4, 5, 6]),
        ("18 < `Age (y)` <= 31", [2, 5, 6]),
        ("group != Pilot", [2, 3, 5, 6]),
        ("group = 'a & b' | id == 6", [2, 3, 6]),
        ("id not in [3, 4] & pre.score > -1", [1, 2, 5]),
        ("not group in (pilot, c)", [2, 3]),
        ("`Age (y)` > 30 or id == 3", [3, 4, 5]),
        ("pre.score > id", [1]),
        ("passed == TRUE", [1, 2, 4, 6]),
        ("!(id %in% c(1, 300)) AND id < 4", [2, 3]),
        ("`pre.score` != 2 && id == id", [1, 3, 4, 5, 6]),
    ],
)
def test_a_condition_keeps_the_rows_that_surely_meet_it(where, kept):
    rows = mm.keep_rows(PEOPLE, where)
    assert rows["id"].tolist() == kept
    assert rows.attrs["dropped"][0].startswith(f"Excluded {6 - len(kept)} row")
    assert PEOPLE.attrs == {}


@given(st.integers(-6, 4), st.sampled_from(["<", "<=", ">", ">="]), st.sampled_from(["and", "or"]))
def test_a_condition_agrees_with_pandas(limit, relation, join):
    where = f"`pre.score` {relation} {limit} {join} id > 2"
    if len(expected := PEOPLE.query(where)):
        assert mm.keep_rows(PEOPLE, where).equals(expected)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("grup != pilot", "no column 'grup'. Did you mean 'group'"),
        ("group != pilto", "has no 'pilto'. Did you mean 'pilot'"),
        ("group > 3", "must hold numbers"),
        ("id > 99", "No row meets"),
        ("id", "Cannot read"),
        ("id + 1 > 2", "Cannot read"),
        ("id > print('run')", "Cannot read"),
    ],
)
def test_a_faulty_condition_is_refused(where, message, capsys):
    with pytest.raises(mm.InputError, match=message):
        mm.keep_rows(PEOPLE, where)
    assert capsys.readouterr().out == ""


def test_a_missing_value_code_does_not_pass_a_filter():
    coded = PEOPLE.fillna({"Age (y)": 999})
    with pytest.raises(mm.InputError, match=r"missing=\[999\]"):
        mm.keep_rows(coded, "`Age (y)` > 18")
    rows = mm.keep_rows(coded, "`Age (y)` > 18", missing=[999])
    assert rows["id"].tolist() == [2, 4, 5, 6]
    assert "1 of them for lack of a value" in rows.attrs["dropped"][0]


def test_an_exclusion_counts_the_people_who_were_lost():
    rows = mm.keep_rows(PUZZLES, "ID not in [1, 2]")
    text = mm.anova("RT ~ shape", rows, participant="ID", seed=1).paragraph()
    assert "40 observations from 10 participants" in text
    assert "We excluded 8 rows" in text
    assert "left 10 of the 12 labels in 'ID'" in text


@pytest.mark.parametrize(
    ("table", "columns", "within"),
    [
        (WIDE, "rt_*", ["shape", "color"]),
        (WIDE.drop(columns="ID"), list(WIDE.columns[:0:-1]), ["shape", "color"]),
        (
            WIDE.set_axis(["ID", *"wxyz"], axis=1),
            {"RT": [*"wxyz"]},
            {"shape": ["round", "square"], "color": ["monochromatic", "color"]},
        ),
    ],
)
def test_a_wide_table_gives_the_long_one_s_answer(table, columns, within):
    if isinstance(within, dict):
        cells = [f"RT_{shape}_{color}" for shape in within["shape"] for color in within["color"]]
        table = WIDE[["ID", *cells]].set_axis(table.columns, axis=1)
    long = mm.to_long(table, columns, within, "ID" if "ID" in table else None)
    long["ID"] = long.get("ID", long.get("participant"))
    keys = ["ID", "shape", "color"]
    ours = long.astype(str).sort_values(keys)[[*keys, "RT"]]
    assert (
        ours.values.tolist() == PUZZLES.astype(str).sort_values(keys)[ours.columns].values.tolist()
    )
    fits = [mm.anova("RT ~ shape * color", x, participant="ID", seed=1) for x in (long, PUZZLES)]
    np.testing.assert_allclose(*(fit.table["log_bf"] for fit in fits), atol=0.01)


@pytest.mark.parametrize(
    ("names", "within", "outcome", "levels"),
    [
        (["pre", "post", "follow_up"], "time", "score", [["pre", "post", "follow_up"]]),
        (["rt_0.25", "rt_0.5", "rt_1.0"], "soa", "rt", [["0.25", "0.5", "1.0"]]),
        (["pre.bdi.total", "post.bdi.total"], "time", "bdi_total", [["pre", "post"]]),
        (["T2 mood", "T1 mood"], "time", "mood", [["T2", "T1"]]),
        (["A1", "A2", "B1", "B2"], ["a", "b"], "score", [["A", "B"], ["1", "2"]]),
        (["rtLowRed", "rtHighRed"], ["a", "b"], "rt", [["Low", "High"], ["Red"]]),
    ],
)
def test_levels_are_read_from_the_names_in_their_order(names, within, outcome, levels):
    wide = pd.DataFrame(np.arange(3 * len(names)).reshape(3, -1), columns=names)
    long = mm.to_long(wide, names, within)
    assert [long[name].cat.categories.tolist() for name in np.atleast_1d(within)] == levels
    assert long[outcome].tolist() == list(range(wide.size))


def test_a_wide_table_s_gaps_codes_and_copies_are_screened():
    gappy = WIDE.copy()
    gappy.iloc[0, 1], gappy.iloc[1, 2] = np.nan, 999
    long = mm.to_long(gappy, "RT_*", ["shape", "color"], "ID")
    fit = mm.anova("RT ~ shape", long, participant="ID", missing=[999], seed=1)
    assert "Dropped 2 rows with no value for 'RT'." in fit.notes
    with pytest.raises(mm.InputError, match="12 duplicated rows"):
        mm.to_long(pd.concat([WIDE] * 2).drop(columns="ID"), "RT_*", ["shape", "color"])
    with pytest.raises(mm.InputError, match="Cannot tell which level"):
        mm.to_long(WIDE, "RT_*", {"shape": ["round", "square"]})
    with pytest.raises(mm.InputError, match="'ID' already"):
        mm.to_long(WIDE, "RT_*", "ID")


def test_stated_levels_are_matched_with_the_names_before_their_order_counts():
    wide = pd.DataFrame({"mood_fup": [1, 2], "mood_post": [3, 4], "mood_pre": [5, 6]})
    long = mm.to_long(wide, "mood_*", {"time": ["pre", "post", "fup"]})
    assert list(long.groupby("time")["mood"].min().items()) == [("pre", 5), ("post", 3), ("fup", 1)]
    assert "'mood_pre' as pre" in long.attrs["dropped"][0]
    with pytest.raises(mm.InputError, match="Cannot tell which level"):
        mm.to_long(wide, "mood_*", {"time": ["pre", "post", "later"]})


def test_people_with_several_rows_of_a_wide_table_are_asked_about():
    twice = pd.concat([WIDE.assign(drug="a"), WIDE.assign(drug="b")])
    with pytest.raises(mm.InputError, match="participant='ID'"):
        mm.to_long(twice, "RT_*", ["shape", "color"])
    assert mm.to_long(twice, "RT_*", ["shape", "color"], False)["participant"].nunique() == 24


def test_an_spss_column_can_be_filtered_by_its_codes_or_its_labels():
    for values in ([1.0, 2.0, 2.0], ["old", "young", "young"]):
        table = pd.DataFrame({"age": values})
        table.attrs["value_labels"] = {"age": {1.0: "old", 2.0: "young"}}
        assert [len(mm.keep_rows(table, x)) for x in ("age == 2", "age == young")] == [2, 2]


def test_several_outcomes_can_be_spread_over_columns():
    wide = pd.DataFrame({"hits_a": [1, 2], "hits_b": [3, 4], "fa_b": [5, 6], "fa_a": [7, 8]})
    long = mm.to_long(wide, {"hits": "hits_*", "fa": "fa_*"}, "load")
    assert long.values.tolist() == [[1, "a", 1, 7], [1, "b", 3, 5], [2, "a", 2, 8], [2, "b", 4, 6]]


@pytest.mark.parametrize(
    ("levels", "stated"),
    [
        (["pre", "Post", "follow-up"], False),
        (["low", "medium", "high"], False),
        (["week 2", "week 10", "week 11"], False),
        (["placebo", "drug", "both"], True),
    ],
)
def test_levels_are_shown_in_order_and_the_order_changes_no_number(levels, stated):
    data = pd.DataFrame({"y": np.random.default_rng(1).normal(size=30), "f": levels[::-1] * 10})
    fit = mm.anova("y ~ f", data, levels={"F": levels} if stated else None, seed=1)
    other = mm.anova("y ~ f", data, levels={"f": levels[::-1]}, seed=1)
    assert fit.cell_means().index.tolist() == levels
    assert fit.table.equals(other.table)
    pd.testing.assert_frame_equal(fit.effects(), other.effects().loc[fit.effects().index])
    with pytest.raises(mm.InputError, match="must list each"):
        mm.anova("y ~ f", data, levels={"f": levels[:2]})


def test_r_s_files_read_like_a_csv_file_and_keep_a_factor_s_order(tmp_path):
    teeth = mm.datasets.load("toothgrowth")
    teeth.loc[3, "len"] = np.nan
    stored = teeth.assign(supp=pd.Categorical(teeth["supp"], ["VC", "OJ"]))
    rdata.write_rds(tmp_path / "one.rds", stored)
    rdata.write_rda(tmp_path / "two.RData", {"teeth": stored, "other": stored.head(), "n": 3})
    for table in (
        mm.read_table(tmp_path / "one.rds"),
        mm.read_table(tmp_path / "two.RData", sheet="Teeth"),
    ):
        pd.testing.assert_frame_equal(table.astype({"supp": "str"}), teeth)
        assert mm.anova("len ~ supp", table).cell_means().index.tolist() == ["VC", "OJ"]
    with pytest.raises(mm.InputError, match=r"'teeth', 'other'\. Pick one with sheet="):
        mm.read_table(tmp_path / "two.RData")
    rdata.write_rds(tmp_path / "vector.rds", np.arange(3.0))
    with pytest.raises(mm.InputError, match="no data frame"):
        mm.read_table(tmp_path / "vector.rds")
    (tmp_path / "cut.rds").write_bytes((tmp_path / "one.rds").read_bytes()[:100])
    with pytest.raises(mm.InputError, match="cannot be opened"):
        mm.read_table(tmp_path / "cut.rds")


def test_a_workspace_s_other_objects_and_odd_columns_do_not_stop_it():
    """In R: d <- data.frame(x = c(1, 2, 6), day = as.Date("2020-01-01") + 0:2, row.names = c("a",
    "b", "c")); d$z <- scale(d$x); d$l <- list(1, 1:2, "u"); f <- function(x) x; m <- lm(x ~ 1, d);
    save(f, m, d, file = "workspace.RData")
    """
    table = mm.read_table(Path(__file__).with_name("workspace.RData"))
    assert table["row name"].tolist() == ["a", "b", "c"]
    assert table["day"].iloc[2] == pd.Timestamp("2020-01-03")
    assert table["z"].tolist() == pytest.approx(np.array([-2, -1, 3]) / 7**0.5)
    assert table["l"].tolist() == ["1.0", "1, 2", "u"]


def test_a_workspace_that_r_wrote_is_read(external):
    table = mm.read_table(external("raw/MPTinR/data/roc6.rda"))
    assert table.shape == (459, 14)
    assert table["exp"].nunique() == 12


def test_the_command_takes_a_wide_r_file_with_a_filter_and_an_order(tmp_path):
    rdata.write_rds(tmp_path / "wide.rds", WIDE)
    parameters = {"formula": "RT ~ shape * color", "wide": "RT_*", "within": "shape,color"}
    parameters |= {"participant": "ID", "where": "ID != 3", "levels": "shape:square,round"}
    words = [word for pair in parameters.items() for word in ("-p", *pair)]
    folder = tmp_path / "out"
    outcome = CliRunner().invoke(
        main, ["run", "anova", str(tmp_path / "wide.rds"), "-o", str(folder), *words]
    )
    assert outcome.exit_code == 0, outcome.output
    direct = mm.anova("RT ~ shape * color", PUZZLES.query("ID != 3"), participant="ID", seed=1)
    saved = pd.read_csv(folder / "results.csv")
    np.testing.assert_allclose(saved["log_bf"], direct.table["log_bf"], atol=0.01)
    page = (folder / "report.html").read_text("utf-8")
    assert "We excluded 4 rows that" in page
    assert "shape (square, round)" in page
