"""The reader never picks between readings that differ, and loses nothing without a note."""

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

import manymodels as mm
from manymodels.core.errors import InputError

SCORES = "id,score\np1,12\np2,19\np3,14\np4,25\np5,17\np6,22\n"
STUDIES = "study,d,se\nAmes,0.2,0.1\nBell,0.5,0.2\nCole,0.35,0.15\n"


@pytest.fixture
def read(tmp_path):
    def read(text, name="data.csv", saved_as="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(saved_as))
        return mm.read_table(tmp_path / name, **options)

    return read


@pytest.fixture
def read_folder(tmp_path):
    def read_folder(*texts):
        for number, text in enumerate(texts, 1):
            (tmp_path / f"p{number}.csv").write_text(text)
        return mm.read_table(tmp_path)

    return read_folder


def values(column):
    return [None if pd.isna(x) else x for x in column]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('x,choice\n1.234,"1,2"\n1.502,3\n2.125,"2,4"\n', [1.234, 1.502, 2.125]),
        ("x;y\n1,234;a\n1,502;b\n", [1.234, 1.502]),
        ("x\ty\n1.234\t0.5\n1.502\t2\n", [1.234, 1.502]),
        ("x;y\n1.234;a\n2,5;b\n", [1234, 2.5]),
        ("x;y\n1.234;a\n2.5;b\n", [1.234, 2.5]),
        ("x,y\nnone,1\n10,2\n20,3\n", ["none", "10", "20"]),
        ("x,y\n10,1\nmissing,2\nnull,3\n", ["10", "missing", "null"]),
        ("x,y\n10,1\nNA,2\n.,3\n#N/A,4\nNaN,5\n,6\n", [10, None, None, None, None, None]),
        ("x\nEU\nNA\nAS\n", ["EU", "NA", "AS"]),
        ("x,y\nPA,1\nNA,2\n,8\n", ["PA", "NA", None]),
        ("x,y\nM,1\nNA,2\nF,4\n", ["M", None, "F"]),
        ("x,y\nTRUE,1\nNA,2\nFALSE,4\n", ["TRUE", None, "FALSE"]),
        ("x,y\n[3.39],1\n[],2\n", [3.39, None]),
        ("x\n[3.39]\n[]\n", [3.39, None]),
        ("x,y\n['space'],1\n[],2\n", ["space", None]),
        ('x,y\n[3.39],1\n"[1.5, 2.5]",2\n', ["[3.39]", "[1.5, 2.5]"]),
        ("x,y\n1.1,1\n1.10,2\n", ["1.1", "1.10"]),
        ("x,y\n1.5,1\n1.50,2\n2.05,4\n", [1.5, 1.5, 2.05]),
        ("x,y\n2,1\n2.0,2\n2.5,4\n", [2, 2, 2.5]),
        ('x,rt\n"first line\nwell, maybe",512\nno,634\n', ["first line\nwell, maybe", "no"]),
        ('x,y\n"a; b\nc; d\ne; f",1\n', ["a; b\nc; d\ne; f"]),
        ('x,y\n"a" ,1\n5" disk,2\n', ["a", '5" disk']),
        ("```csv\nx,y\n1,2\n3,4\n```\n", [1, 3]),
        ("| x | y |\n|:--|--:|\n| 1 | 2 |\n| 3 | 4 |\n", [1, 3]),
    ],
)
def test_a_column_holds_the_right_values(read, text, expected):
    assert values(read(text)["x"]) == expected


@pytest.mark.parametrize(
    "text", ["x\ty\n1.234\t1,5\n", "x;y\n1.234;1,5\n", "x;y\n1,234;1.5\n", "x\ty\n1,234\t1.5\n"]
)
def test_another_column_never_settles_a_decimal_mark(read, text):
    with pytest.raises(InputError, match="decimal="):
        read(text)
    assert {read(text, decimal=mark)["x"].item() for mark in ".,"} == {1.234, 1234}


def test_a_comma_that_may_divide_a_list_is_kept_as_it_is(read):
    assert read('rt,choice\n1.234,"1,2"\n1.502,3\n')["choice"].tolist() == ["1,2", "3"]
    assert read('rt,choice\n"1,25",a\n"1,5",b\n')["rt"].tolist() == [1.25, 1.5]


def test_a_missing_label_is_counted(read):
    assert read("group,y\nold,1\nNA,2\nnew,3\nNA,9\n").attrs["dropped"] == [
        "Left out 2 values of 'group' written 'NA', taken as missing."
    ]


def test_a_very_long_cell_is_read(read):
    assert read(f"x,y\n{'a' * 200_000},1\n")["x"].item() == "a" * 200_000


@pytest.mark.parametrize(
    ("data", "footer"),
    [
        (SCORES, "M,18.17\nSD,4.88\n"),
        (SCORES, "M,18\nSD,5\n"),
        (SCORES, "Mean,18.17\nSD,4.45\nVariance,23.77\n"),
        (SCORES, "\n,18.2\n,4.9\n"),
        (SCORES, "Mittelwert,18.17\n"),
        (SCORES, "Mean,18.2\nMedian,18\nMin,12\nMax,25\nN,6\n"),
        (SCORES, "Total,109\n\nChecked on Monday\n"),
        ("a,b\n1,10\n2,14\n4,19\n", "\n2.33,14.33\n1.53,4.51\n"),
        ("name,a,b\nAnn,1,10\nBo,2,14\nCy,4,19\n", "Everyone,2.333,14.333\n"),
        ("id;y\n1;1,5\n2;2,25\n3;4\n", "M;2,58\nSD;1,28\n"),
        ("sex,y\nF,1.5\nM,2.5\nF,4.25\nM,2.5\n", "M,2.69\nSD,1.14\n"),
        (STUDIES, "Pooled,0.283,0.077\n"),
        (STUDIES, "RE Model,0.3,0.09\n"),
    ],
)
def test_rows_that_summarise_the_data_are_left_out_and_counted(read, data, footer):
    table = read(data + footer)
    pd.testing.assert_frame_equal(table, read(data))
    counts = [int(note.split()[2]) for note in table.attrs["dropped"]]
    assert sum(counts) == len(list(filter(None, footer.splitlines())))


@pytest.mark.parametrize(
    "text",
    [
        "measure,y\nmode,1\nmedian,2\nmode,3\nmean,4\n",
        "measure,y\nmode,1\nmedian,2\nmode,3\nmean,3\n",
        "id,y\np1,1\np2,3\np3,2\n",
        "sex,y\nF,1\nM,3\nF,2\nM,2\n",
        "name,y\nAnn,1\nBo,2\nCy,2\nMax,7\n",
        "name,y\nAnn Lee,1\nBo Ray,2\nCy Fox,\n",
        SCORES + "\np7,13\n",
    ],
)
def test_a_last_row_of_data_is_kept(read, text):
    table = read(text)
    assert len(table) == len(list(filter(None, text.splitlines()))) - 1
    assert table.attrs["dropped"] == []


@pytest.mark.parametrize("last", ["Total,100\n", "\np7,25\n", ",12\n"])
def test_a_row_that_could_be_data_or_a_summary_is_asked_about(read, last):
    text = SCORES + last
    with pytest.raises(InputError, match=r"footer=1 leaves it out, and footer=0 keeps"):
        read(text)
    assert [len(read(text, footer=size)) for size in (0, 1)] == [7, 6]


def test_summaries_for_each_group_are_asked_about(read):
    text = SCORES + "\nMean a,15\nSD a,3.6\nMean b,21.3\nSD b,4.04\n"
    with pytest.raises(InputError, match="footer=4 leaves"):
        read(text)
    pd.testing.assert_frame_equal(read(text, footer=4), read(SCORES))


def test_a_total_among_numbered_people_is_asked_about(read):
    text = "id,y\n1,2\n2,5\nTotal,7\n3,1\n4,9\n"
    with pytest.raises(InputError, match=r"Row 4 may be a summary.*footer=0"):
        read(text)
    assert len(read(text, footer=0)) == 5


@pytest.mark.parametrize(
    "text",
    [
        "id,group,score\np1,a,\np2,b,NA\np3,a,4\np4,b,5\np5,a,6\n",
        "id,group,score\np1,a,NA\n\np2,b,NA\np3,a,4\np4,b,5\np5,a,6\n",
        "id,group,score\np1,a,u\n\np2,b,v\np3,c,w\np4,d,x\np5,e,y\n",
    ],
)
def test_gaps_in_the_first_rows_do_not_move_the_header(read, text):
    assert read(text)["id"].tolist() == ["p1", "p2", "p3", "p4", "p5"]


@pytest.mark.parametrize("title", ["", "stroop.edat2\n"])
def test_an_export_from_e_dataaid(read, title):
    rows = "STRING\tINTEGER\nEXPNAME\tSUBJECT\n1\t1\nExperimentName\tSubject\nstroop\t7\n"
    table = read(title + rows, "data.txt", "utf-16")
    assert table.to_dict("list") == {"ExperimentName": ["stroop"], "Subject": [7]}


def test_a_raw_e_prime_log_is_refused_as_that(read):
    with pytest.raises(InputError, match="raw E-Prime log"):
        read("*** Header Start ***\r\nVersionPersist: 1\r\n", "data.txt", "utf-16")


@pytest.mark.parametrize("top", ["V1,Q1\nResponseID", "ResponseId,Q1\nResponse ID"])
def test_the_questions_of_qualtrics_are_left_out(read, top):
    table = read(top + ",How calm are you?\nR_1,3\n")
    assert table["Q1"].tolist() == [3]
    assert table.attrs["dropped"][0].startswith("Left out 1 row of questions")


@pytest.mark.parametrize(
    "text",
    [
        '"g" "y"\n"1" "a, b" 1.5\n"2" "c" 2\n',
        '"g","y"\n"1","a, b",1.5\n"2","c",2\n',
        "g\ty\nAnn\ta, b\t1.5\nBo\tc\t2\n",
    ],
)
def test_a_table_written_by_r_with_row_names(read, text):
    assert read(text)[["g", "y"]].to_dict("list") == {"g": ["a, b", "c"], "y": [1.5, 2]}


def test_unquoted_decimal_commas_are_not_taken_for_row_names(read):
    with pytest.raises(InputError, match="beyond the last column name"):
        read("id,rt\n1,0,5\n2,0,7\n")


@pytest.mark.parametrize("encoding", ["utf-8", "no such encoding"])
def test_a_stated_encoding_must_fit(read, encoding):
    with pytest.raises(InputError, match="encoding="):
        read("name,y\nZoë,1\n", saved_as="cp1252", encoding=encoding)


def test_types_are_decided_after_a_folder_is_stacked(read_folder):
    table = read_folder("load\n3\n5\n", "load\npractice\n3\n5\n")
    assert table["load"].tolist() == ["3", "5", "practice", "3", "5"]


def test_files_in_a_folder_may_differ_in_their_marks(read_folder):
    assert read_folder("x,y\n1.5,1\n", "x;y\n2,5;1\n")["x"].tolist() == [1.5, 2.5]


def test_names_that_differ_in_an_underscore_stay_apart_in_a_folder(read_folder):
    table = read_folder(
        "gap_1.started,gap__1.started\n1,2\n", "gap__1.started,gap_1.started\n4,3\n"
    )
    assert table.iloc[:, :2].to_dict("list") == {"gap_1.started": [1, 3], "gap__1.started": [2, 4]}


def test_a_folder_counts_what_each_file_lost(read_folder):
    assert read_folder(SCORES + "Total,109\n", SCORES + "Total,109\n").attrs["dropped"] == [
        "Left out 1 row summarising the data (row 8) in each of 2 files."
    ]


def test_a_participant_in_two_files_is_noted(read_folder):
    notes = read_folder("participant,y\n7,1\n", "Participant,y\n7,2\n").attrs["notes"]
    assert notes[1] == "Participant '7' is in several files, taken as one person."


def test_error_cells_are_counted_and_hidden_sheets_ignored(tmp_path):
    book = openpyxl.Workbook()
    for row in [["id", "ratio"], [1, 0.5], [2, "#DIV/0!"], [3, "#DIV/0!"]]:
        book.active.append(row)
    book.copy_worksheet(book.active).sheet_state = "hidden"
    book.save(tmp_path / "data.xlsx")
    table = mm.read_table(tmp_path / "data.xlsx")
    assert values(table["ratio"]) == [0.5, None, None]
    assert table.attrs["dropped"] == [
        "Left out 2 values of 'ratio' written '#DIV/0!', taken as missing."
    ]
    assert len(mm.read_table(tmp_path / "data.xlsx", sheet="Sheet Copy")) == 3


def write_spss(path, arm=("drug", "placebo")):
    pyreadstat.write_sav(
        pd.DataFrame(
            {"site": [1.0, 2, 3], "arm": [1.0, 2, 1], "age": [20.0, 99, 30], "id": ["1", "2", "3"]}
        ),
        path,
        variable_value_labels={
            "site": {1: "other", 2: "other", 3: "lab"},
            "arm": dict(enumerate(arm, 1)),
            "age": {99: "refused"},
        },
        variable_measure={"site": "nominal", "arm": "scale", "age": "scale"},
        missing_ranges={"age": [99]},
    )


@pytest.mark.parametrize("files", [1, 2])
def test_spss_codes_stay_distinct_and_labels_are_passed_on(tmp_path, files):
    for number in range(files):
        write_spss(tmp_path / f"{number}.sav")
    table = mm.read_table(tmp_path if files > 1 else tmp_path / "0.sav")
    assert table["site"].tolist() == ["other (1)", "other (2)", "lab"] * files
    assert table["arm"].tolist() == [1, 2, 1] * files
    assert table["id"].tolist() == ["1", "2", "3"] * files
    np.testing.assert_array_equal(table["age"], [20, np.nan, 30] * files)
    assert table.attrs["value_labels"] == {
        "site": {1: "other (1)", 2: "other (2)", 3: "lab"},
        "arm": {1: "drug", 2: "placebo"},
    }
    assert table.attrs["dropped"][0].startswith("Left out 1 value of 'age' that the file declares")


def test_a_folder_whose_codes_could_mean_two_things_is_refused(tmp_path):
    write_spss(tmp_path / "a.sav")
    write_spss(tmp_path / "b.sav", arm=("placebo", "drug"))
    with pytest.raises(InputError, match="labels 'arm' unlike the others"):
        mm.read_table(tmp_path)
    (tmp_path / "c.csv").write_text("site,arm,age,id\nlab,drug,20,4\n")
    with pytest.raises(InputError, match="mixes SPSS and other files"):
        mm.read_table(tmp_path)
