import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

import manymodels as mm
from manymodels.core.errors import InputError

CLEAN = pd.DataFrame(
    {
        "name": ["Zoë, Peña", "Müller", "None", "d'Arc"],
        "score (ms)": [1234.5, -0.25, np.nan, 17.0],
        "n": [3, 1200, 5, 7],
    }
)
TEXT = CLEAN.to_csv(index=False)
HEAD, *ROWS = TEXT.splitlines(keepends=True)
EUROPEAN = CLEAN.to_csv(index=False, sep=";", decimal=",")


def read(tmp_path, content, name="data.csv", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return mm.read_table(tmp_path / name, **options)


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
        "sep=;\n" + EUROPEAN.replace("1234,5", "1.234,5").replace("1200", "1.200"),
        TEXT.replace("1200", '"1,200"').replace("-", "−"),
        TEXT.replace("1234.5", '"1,234.5"').replace("-", "−"),
        TEXT.encode("utf-8-sig"),
        CLEAN.to_csv(index=False, sep="\t", na_rep="NA").encode("utf-16"),
        CLEAN.to_csv(index=False, sep="|", na_rep="."),
        CLEAN.to_csv(),
        TEXT.replace("\n", "\r"),
        "My study, wave 2\n\n" + TEXT + ",,\n\nChecked on Monday\n",
        "Exported by,the lab,today\n\n" + TEXT,
        HEAD + ",(ms),-\n" + "\n".join(ROWS) + "Total,1251.25,1215\n",
        TEXT + "Mean,417,303.75\nSD,708,597\n",
        TEXT + "\n,1251.25,1215\n",
        "Task,Stroop,v2\nBy,the,lab\n\n" + TEXT,
        HEAD
        + "Your name,Your score,Count\n"
        + ",".join(['"{""ImportId"":""q""}"'] * 3)
        + "\n"
        + "".join(ROWS),
        HEAD + ROWS[0] + HEAD + "".join(ROWS[1:]),
        TEXT.replace("Müller,", " Mu\u0308ller\u00a0 , ")
        .replace("name", " name ")
        .replace("\n", ",\n"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    pd.testing.assert_frame_equal(read(tmp_path, content), CLEAN)


@given(st.lists(st.floats(-1e9, 1e9), min_size=2, max_size=6), st.sampled_from([",.", ";,", "\t."]))
def test_numbers_come_back_exactly(tmp_path_factory, values, marks):
    table = pd.DataFrame({"x": values, "y": 0.5})
    text = table.to_csv(index=False, sep=marks[0], decimal=marks[1])
    assert read(tmp_path_factory.mktemp("file"), text)["x"].tolist() == values


def test_what_was_left_out_is_listed(tmp_path):
    attrs = read(tmp_path, "Title\n" + TEXT + "Total,1251.25,1215\n").attrs
    assert attrs["dropped"] == ["Left out 1 row summarising the data (row 7)."]
    assert attrs["notes"] == ["The column names are in row 2.", *attrs["dropped"]]


def test_one_column_is_not_split_at_its_commas(tmp_path):
    assert read(tmp_path, "x\n1,5\n2,5\n")["x"].tolist() == [1.5, 2.5]
    assert read(tmp_path, "RT, ms\n1.5\n2\n")["RT, ms"].tolist() == [1.5, 2]


def test_rows_that_only_resemble_summaries_are_kept(tmp_path):
    assert len(read(tmp_path, "country,x,y\nNO,1,2\nDK,2,3\nFI,1,1\nSE,3,4\nUS,,\n")) == 5


def test_numbers_among_text_in_a_workbook_keep_every_digit(tmp_path):
    pd.DataFrame({"id": [2024001, "pilot"], "x": [1, 2]}).to_excel(tmp_path / "a.xlsx", index=False)
    assert mm.read_table(tmp_path / "a.xlsx")["id"].tolist() == ["2024001", "pilot"]


def test_codes_and_mixed_columns_stay_text(tmp_path):
    table = read(tmp_path, "id,x\n007,1\n7,fast\n")
    assert table.to_dict("list") == {"id": ["007", "7"], "x": ["1", "fast"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows of data"),
        (HEAD, "no rows of data"),
        ("".join(ROWS), "looks like data.*header=1"),
        ('a,b\n"1,234",2\n"5,678",3\n', "'1,234' could be a decimal or thousands"),
        ("a;b\n1.234;2\n5.678;3\n", "'1.234' could be a decimal or thousands"),
        (TEXT + "Smith, J,4,5\n", "Row 6 has a value, '5', beyond the last column"),
        ('a,b,c\n1,"x,2\n3,y,4\n5,z,6\n', "row 2 is not closed"),
        ('a,b,c\n1,2,"tired\n3,4,y\n5,6,z\n', "row 2 is not closed"),
        ("a;b\n987;2\n1,234;3\n", "'1,234' could be a decimal or thousands"),
        (b"PK\x03\x04\x00\x00", "not a text table"),
    ],
)
def test_an_unclear_file_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"data.csv.*{message}"):
        read(tmp_path, content)


def test_options_settle_what_is_unclear(tmp_path):
    assert read(tmp_path, "a;b\n1.234;2\n", decimal=",")["a"].item() == 1234
    assert read(tmp_path, "1,2\n3,4\n", header=1).to_dict("list") == {"1": [3], "2": [4]}
    assert list(read(tmp_path, "имя,b\nx,1\n".encode("cp1251"), encoding="cp1251")) == ["имя", "b"]


def test_limits_are_checked_before_parsing(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(600_000_000)
    with pytest.raises(InputError, match="limit is 500 MB"):
        mm.read_table(tmp_path / "huge.csv")
    with pytest.raises(InputError, match="limit is 50,000,000"):
        read(tmp_path, "a," * 10_000 + "\n" + "1,2,3\n" * 10_000)


def test_a_workbook_with_a_title_notes_and_merged_cells(tmp_path):
    path = tmp_path / "data.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About this file": []}).to_excel(book, sheet_name="Notes", index=False)
        CLEAN.to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=1)
        book.sheets["Data"]["B1"] = "My study"
    pd.testing.assert_frame_equal(mm.read_table(path), CLEAN)
    book = openpyxl.load_workbook(path)
    book.copy_worksheet(book["Data"]).merge_cells("B6:B8")
    book.save(path)
    with pytest.raises(InputError, match=r"'Data', 'Data Copy'\. Pick one with sheet="):
        mm.read_table(path)
    assert mm.read_table(path, sheet="data copy")["name"].tolist()[1:] == ["Müller"] * 3


def test_spss_labels_replace_only_nominal_codes(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"group": [1.0, 2, 1], "rating": [1.0, 2, 9]}),
        tmp_path / "data.sav",
        variable_value_labels={"group": {1: "a", 2: "b"}, "rating": {1: "low", 2: "high"}},
        variable_measure={"group": "nominal", "rating": "ordinal"},
        missing_ranges={"rating": [9]},
    )
    expected = pd.DataFrame({"group": ["a", "b", "a"], "rating": [1, 2, np.nan]})
    pd.testing.assert_frame_equal(mm.read_table(tmp_path / "data.sav"), expected)


def test_a_folder_has_a_file_for_each_participant(tmp_path):
    for name, text in {
        "p1.csv": "x,y\n1,2\n",
        "p2.tsv": "Y\tX\n4\t3\n",
        "README.txt": "Hi",
    }.items():
        (tmp_path / name).write_text(text)
    expected = {"x": [1, 3], "y": [2, 4], "participant": ["p1", "p2"]}
    assert mm.read_table(tmp_path).to_dict("list") == expected
    (tmp_path / "summary.csv").write_text("who,age\np1,20\n")
    with pytest.raises(InputError, match="much the same columns"):
        mm.read_table(tmp_path)


def test_written_labels_are_not_formulas_and_nothing_is_overwritten(tmp_path):
    table = pd.DataFrame({"@x": [-1.5]}, pd.Index(["=1+é"], name="model"))
    mm.write_table(table, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text("utf-8-sig").split() == ["model,'@x", "'=1+é,-1.5"]
    with pytest.raises(FileExistsError):
        mm.write_table(table, tmp_path / "out.csv")


@pytest.mark.parametrize("name", sorted(set(mm.datasets.names()) - {"scap"}))
def test_the_book_s_own_tables_read_as_pandas_reads_them(name):
    table = mm.read_table(mm.datasets.path(name))
    pd.testing.assert_frame_equal(table, mm.datasets.load(name), check_dtype=False)
    assert table.attrs["notes"] == []
