"""Data that could mean two things: each is refused, and one argument settles it either way."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import manymodels as mm
from manymodels.detection.reading import read_counts
from manymodels.tables.screening.missing import find_codes

LABS = mm.datasets.load("facial_feedback")
TRIALS = mm.datasets.load("simulated_sternberg")
COUNTS = mm.datasets.load("source_monitoring_recognition")


def study(people=80, seed=1):
    rng = np.random.default_rng(seed)
    group = np.repeat(["a", "b"], people // 2)
    return pd.DataFrame(
        {
            "id": range(1, people + 1),
            "group": group,
            "score": rng.normal(20 + 3 * (group == "a"), 4).round(),
            "age": rng.integers(18, 66, people),
            "mood": rng.normal(size=people).round(2),
        }
    )


def trial_level(name="participant", labels=range(30)):
    rng = np.random.default_rng(3)
    person = np.repeat(np.arange(30), 50)
    rt = rng.normal(600, 80, 30)[person] + rng.normal(0, 60, len(person))
    return pd.DataFrame(
        {name: np.array(labels)[person], "group": np.where(person < 15, "a", "b"), "rt": rt}
    )


def two_samples(data, x="score", **options):
    return mm.ttest(*mm.pick_samples(data, x, group="group", **options))


def numbers(result):
    return result.table["log_bf"].tolist()


ANALYSES = {
    "ttest": two_samples,
    "anova": lambda data, **options: mm.anova("score ~ group", data, seed=1, **options),
    "regression": lambda data, **options: mm.regression("score ~ group + age", data, **options),
    "calculation": lambda data, **options: mm.regression("log(score) ~ age", data, **options),
    "network": lambda data, **options: mm.network(
        data, seed=1, columns=["score", "age", "mood"], **options
    ),
}


@pytest.mark.parametrize("name", ANALYSES)
def test_a_code_for_missing_is_asked_about_and_counted(name):
    analyse, clean = ANALYSES[name], study()
    coded = clean.assign(score=clean["score"].mask(clean.index.isin([3, 60]), 999))
    with pytest.raises(mm.InputError, match=r"'score' has 999.*missing=\[999\].*missing=\[\]"):
        analyse(coded)
    result = analyse(coded, missing=[999])
    assert numbers(result) == numbers(analyse(clean.drop(index=[3, 60])))
    for text in (repr(result).lower(), result.paragraph()):
        assert "read '999' as missing: 2 in 'score'" in text
        assert "dropped 2 rows" in text
    assert numbers(analyse(coded, missing=[])) != numbers(result)
    assert (coded["score"] == 999).sum() == 2


@pytest.mark.parametrize("name", ANALYSES)
def test_a_table_stacked_on_itself_is_asked_about(name):
    analyse, twice = ANALYSES[name], pd.concat([study()] * 2)
    with pytest.raises(mm.InputError, match=r"80 duplicated rows.*'drop'.*'keep'"):
        analyse(twice)
    result = analyse(twice, duplicates="drop")
    assert numbers(result) == numbers(analyse(study()))
    assert "We dropped 80 rows that repeated" in result.paragraph()
    assert numbers(analyse(twice, duplicates="keep", participant=False)) != numbers(result)


RNG = np.random.default_rng(2)
RATINGS, TIMES = RNG.integers(1, 6, 60), RNG.lognormal(6.4, 0.3, 200).round()


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (RATINGS, [99]),
        (RATINGS, [9]),
        (RATINGS, [-1]),
        (RATINGS, [-99, 98, 99]),
        (RNG.integers(1, 8, 100), [9]),
        (RNG.integers(18, 66, 100), [99, 99, 99]),
        (TIMES, [-99]),
        (TIMES, [-1]),
        (TIMES, [9999]),
        (TIMES, [999] * 12),
        (RNG.normal(size=40), [-999.0, 99.9]),
        ([0.2, 0.4, -0.1], [999]),
        (["a", "b"] * 5, ["NA"]),
        (["a", "b"] * 5, ["-99"]),
    ],
)
def test_codes_are_found(values, codes):
    assert find_codes(pd.Series([*values, *codes])) == sorted(set(codes))


@pytest.mark.parametrize(
    "values",
    [
        [*RNG.integers(55, 97, 40), 99],
        RNG.normal(90, 10, 80).round().clip(0, 99),
        [*TIMES, 999],
        [*RNG.normal(600, 110, 50).round(), 999],
        RNG.integers(1, 10, 50),
        RNG.integers(-3, 4, 50),
        [-1, 1] * 10,
        [*RNG.integers(0, 12, 30), -1],
        [1, 2, 3, 9],
        ["none", "low", "high"],
    ],
)
def test_real_values_pass(values):
    assert find_codes(pd.Series(values)) == []


@given(st.integers(0, 10**6), st.sampled_from([99, -99, 999, -999, 9999]))
def test_a_far_code_is_always_found_and_nothing_else_is(seed, code):
    scores = np.random.default_rng(seed).integers(10, 32, 60)
    assert find_codes(pd.Series(scores)) == []
    assert find_codes(pd.Series([*scores, code])) == [code]


def test_one_code_does_not_hide_another_or_remove_a_real_value():
    data = study().assign(age=range(50, 130))
    data.loc[[0, 1], "score"] = [99, -9]
    with pytest.raises(mm.InputError, match=r"missing=\{'score': \[-9, 99\]\}"):
        mm.screen(data, ["score", "age"])
    with pytest.raises(mm.InputError, match=r"has -9.*missing=\[99, -9\]"):
        mm.screen(data, ["score"], missing=[99])
    assert len(mm.screen(data, ["score", "age"], missing={"Score": [99, -9]})) == 78


def test_words_for_missing_and_codes_in_plain_samples():
    clean = study()
    worded = clean.assign(age=["none", *clean["age"][1:].astype(str)])
    with pytest.raises(mm.InputError, match=r"missing=\['none'\].*factors=\['age'\]"):
        mm.regression("score ~ age", worded)
    result = mm.regression("score ~ age", worded, missing=["none"])
    assert numbers(result) == numbers(mm.regression("score ~ age", clean[1:]))
    x, y = clean["score"].tolist(), clean["mood"].tolist()
    with pytest.raises(mm.InputError, match="'x' has -99"):
        mm.ttest([*x, -99], y)
    paired = mm.ttest([*x, -99], [*y, 0], paired=True, missing=-99)
    assert numbers(paired) == numbers(mm.ttest(x, y, paired=True))


def test_codes_and_copies_among_studies_and_trials():
    coded = LABS.assign(d=[999, *LABS["d"][1:]])
    with pytest.raises(mm.InputError, match="'d' has 999"):
        mm.meta_analysis(coded)
    assert numbers(mm.meta_analysis(coded, missing=[999])) == numbers(mm.meta_analysis(LABS[1:]))
    with pytest.raises(mm.InputError, match="'n_smile' has 999"):
        mm.effect_sizes(
            LABS.assign(n_smile=[999, *LABS["n_smile"][1:]]), effect="d", n=["n_smile", "n_pout"]
        )
    for twice in (pd.concat([LABS] * 2), pd.concat([LABS, LABS[4:5]])):
        with pytest.raises(mm.InputError, match="duplicated row"):
            mm.meta_analysis(twice)
        result = mm.meta_analysis(twice, duplicates="drop")
        assert numbers(result) == numbers(mm.meta_analysis(LABS))
    for once in (TRIALS, TRIALS[["participant", "group", "signal", "response"]], COUNTS):
        twice = pd.concat([once] * 2).sample(frac=1, random_state=1)
        with pytest.raises(mm.InputError, match="duplicated rows"):
            mm.ensemble(twice)
        assert read_counts(twice, duplicates="drop").fingerprint == read_counts(once).fingerprint


def test_part_of_a_table_pasted_twice_is_found_and_chance_ties_are_not():
    data = study().drop(columns="id")
    with pytest.raises(mm.InputError, match="15 duplicated rows"):
        mm.anova("score ~ group", pd.concat([data, data[20:35]]))
    ratings = pd.DataFrame({"group": RNG.choice(["a", "b"], 500), "score": RNG.integers(1, 6, 500)})
    assert two_samples(ratings).reading == []
    assert two_samples(ratings.sort_values(["group", "score"])).reading == []


@pytest.mark.parametrize(
    "data",
    [
        trial_level(),
        trial_level("SubjectID"),
        trial_level("vp_nr"),
        trial_level("Participant Private ID").sample(frac=0.9, random_state=1),
        trial_level("sona_id").sample(frac=0.9, random_state=1),
        trial_level("file").sample(frac=0.9, random_state=1).sort_index(),
        trial_level("who", [f"S{n:02}" for n in range(30)]),
        trial_level("nickname", [f"{n * 7919:x}" for n in range(30)]),
    ],
)
def test_people_who_repeat_are_asked_about(data):
    name = data.columns[0]
    for analyse in (
        lambda: mm.anova("rt ~ group", data),
        lambda: mm.regression("rt ~ group", data),
        lambda: two_samples(data, "rt"),
    ):
        with pytest.raises(mm.InputError, match=f"30 people.*participant='{name}'.*=False"):
            analyse()


def test_naming_the_people_gives_the_answer_of_their_means():
    data = trial_level()
    means = data.groupby(["participant", "group"], as_index=False).mean()
    test = two_samples(data, "rt", participant="participant")
    assert numbers(test) == pytest.approx(numbers(two_samples(means, "rt")))
    assert test.kind == "Two-sample"
    assert "We averaged the 1,500 rows of 30 people" in test.paragraph()
    regression = mm.regression("rt ~ group", data, participant="participant")
    assert numbers(regression) == pytest.approx(numbers(mm.regression("rt ~ group", means)))
    assert mm.anova("rt ~ group", data, participant="participant").log_bf("group") < np.log(3)
    assert mm.anova("rt ~ group", data, participant=False).log_bf("group") > np.log(100)
    with pytest.raises(mm.InputError, match="Use anova"):
        mm.regression("rt ~ x", data.assign(x=data["rt"] % 7), participant="participant")


def mixed(factor="group"):
    rng = np.random.default_rng(3)
    cells = [["x", "y"], range(1, 21), ["pre", "post"]]
    data = pd.MultiIndex.from_product(cells, names=[factor, "id", "time"]).to_frame(index=False)
    gain = (data[factor] == "x") & (data["time"] == "post")
    return data.assign(y=rng.normal(np.repeat(rng.normal(0, 2, 40), 2) + 1.5 * gain))


@pytest.mark.parametrize("factor", ["group", "AgeGroup", "training"])
def test_people_numbered_afresh_in_each_group(factor):
    data, formula = mixed(factor), f"y ~ {factor} * time"
    options = {"participant": "id", "seed": 1}
    with pytest.raises(mm.InputError, match=rf"between=\['{factor}'\].*between=\[\]"):
        mm.anova(formula, data, **options)
    apart = mm.anova(formula, data, between=[factor], **options)
    relabelled = mm.anova(formula, data.assign(id=data.index // 2), **options)
    assert numbers(apart) == pytest.approx(numbers(relabelled), abs=0.01)
    assert "from 40 participants" in repr(apart)
    assert "from 20 participants" in repr(mm.anova(formula, data, between=[], **options))


def test_reused_labels_in_a_t_test_and_an_ensemble():
    data = mixed()
    with pytest.raises(mm.InputError, match=r"paired=True.*paired=False"):
        mm.pick_samples(data, "y", group="group", participant="id")
    for paired in (True, False):
        samples = mm.pick_samples(data, "y", group="group", participant="id", paired=paired)
        assert [(len(each), each.attrs["paired"]) for each in samples] == [(20, paired)] * 2
    reused = COUNTS.assign(participant=COUNTS.groupby("group").cumcount())
    with pytest.raises(mm.InputError, match=r"between=\['group'\]"):
        read_counts(reused)
    assert len(read_counts(reused, between="group").participants) == 128


def conditions(count, name):
    rng = np.random.default_rng(1)
    codes = np.repeat(np.arange(1, count + 1), 20)
    return pd.DataFrame({name: codes, "y": rng.normal(2.0 * (codes % 2))})


@pytest.mark.parametrize(
    ("analysis", "data"),
    [
        (mm.anova, conditions(8, "x")),
        (mm.anova, conditions(12, "x")),
        (mm.regression, conditions(3, "group")),
        (mm.regression, conditions(5, "x")),
    ],
)
def test_numbered_conditions_are_asked_about(analysis, data):
    name = data.columns[0]
    formula = f"y ~ {name}"
    with pytest.raises(mm.InputError, match=rf"factors=\['{name}'\].*covariates=\['{name}'\]"):
        analysis(formula, data)
    as_text = analysis(formula, data.assign(**{name: "c" + data[name].astype(str)}), seed=1)
    assert numbers(analysis(formula, data, factors=name)) == pytest.approx(
        numbers(as_text), abs=0.02
    )
    assert analysis(formula, data, covariates=name).log_bf(name) < as_text.log_bf(name) - 10


@pytest.mark.parametrize("name", ["self", "size", "students", "index"])
def test_no_name_of_a_column_is_special(name):
    data = study().rename(columns={"age": name})
    expected = numbers(mm.regression("score ~ age + group", study()))
    assert numbers(mm.regression(f"score ~ {name} + group", data)) == expected


def test_ratings_are_ordinary_predictors_but_an_identifier_is_not():
    assert mm.regression("N1 ~ N2 + N3 + A1 + education", mm.datasets.load("bfi")).reliable
    with pytest.raises(mm.InputError, match="'id'"):
        mm.regression("score ~ .", study())
    with pytest.raises(mm.InputError, match=r"'group' seems to hold codes.*columns="):
        mm.network(conditions(3, "group").assign(z=lambda data: data["y"] % 1))


def test_group_codes_are_not_taken_for_a_second_sample():
    data = study().assign(arm=lambda each: np.where(each["group"] == "a", 1, 2))
    for call in (
        lambda: mm.pick_samples(data, "score", "arm"),
        lambda: mm.ttest(data["score"].to_numpy(), data["arm"].to_numpy()),
        lambda: mm.ttest(data["arm"], data["score"]),
    ):
        with pytest.raises(mm.InputError, match=r"group=.*continuous=True"):
            call()
    assert mm.ttest(*mm.pick_samples(data, "score", "arm", continuous=True)).t > 20


@pytest.mark.parametrize("name", ["ttest", "anova", "regression"])
def test_a_yes_or_no_outcome_points_to_bambi(name):
    data = study().assign(score=lambda each: (each["score"] > 21).astype(int))
    with pytest.raises(mm.InputError, match=r"Bambi to mm\.compare.*continuous=True"):
        ANALYSES[name](data)
    assert np.isfinite(numbers(ANALYSES[name](data, continuous=True))).all()


def test_summary_rows_are_left_out_of_a_table_that_was_read_elsewhere():
    data = study()[["id", "score", "age"]]
    footer = data[["score", "age"]].agg(["mean", "std"]).round(2).assign(id=["M", "SD"])
    result = mm.regression("score ~ age", pd.concat([data, footer]))
    assert numbers(result) == numbers(mm.regression("score ~ age", data))
    assert "Dropped 2 rows summarising the others." in result.notes


def test_every_dropped_row_is_counted():
    data = study()
    data.loc[:3, "group"], data.loc[10, "score"], data.loc[11:12, "group"] = " ", np.nan, "pilot"
    data.attrs["dropped"] = ["Left out row 82."]
    test = two_samples(data, levels=["a", "b"])
    assert test.df == 80 - 7 - 2
    assert test.reading == [
        "Left out row 82.",
        "Dropped 2 rows with another value of 'group'.",
        "Dropped 5 rows with no value for 'group', 'score'.",
    ]
    assert all(note[1:] in test.paragraph() for note in test.notes)
    gappy = mm.meta_analysis(LABS.assign(d=[np.nan, *LABS["d"][1:]]))
    assert "We dropped 1 row " in gappy.paragraph()


@pytest.mark.parametrize("as_text", [True, False])
def test_an_spss_column_with_labels_serves_as_numbers_or_as_a_factor(as_text):
    labels = {1.0: "low", 2.0: "middle", 3.0: "high"}
    plain = study().assign(item=np.resize([1.0, 2, 3, 3, 1], 80))
    saved = plain.assign(item=plain["item"].map(labels)) if as_text else plain.copy()
    saved.attrs["value_labels"] = {"item": labels}
    assert numbers(two_samples(saved, "item")) == numbers(two_samples(plain, "item"))
    with pytest.raises(mm.InputError, match="factors="):
        mm.regression("score ~ item", saved)
    for kind in ("factors", "covariates"):
        ours, theirs = (mm.regression("score ~ item", x, **{kind: "item"}) for x in (saved, plain))
        assert numbers(ours) == pytest.approx(numbers(theirs))
        assert ("(low, middle" in repr(ours)) == (kind == "factors")
        assert len(ours.predictions(saved.head(2))) == 2
    samples = mm.pick_samples(saved, "score", group="item", levels=["high", "low"])
    assert [len(each) for each in samples] == [32, 32]


def test_a_question_is_shown_alone_in_a_notebook():
    with pytest.raises(mm.InputError) as caught:
        mm.anova("rt ~ group", trial_level())
    assert caught.value._render_traceback_() == [str(caught.value)]


def test_people_in_the_index_are_seen():
    data = trial_level().set_index("participant")
    with pytest.raises(mm.InputError, match="participant='participant'"):
        mm.anova("rt ~ group", data)
    with pytest.raises(mm.InputError, match="People repeat in 'participant'"):
        mm.ttest(data["rt"], mu=600)
    options = {"participant": "participant", "seed": 1}
    expected = numbers(mm.anova("rt ~ group", trial_level(), **options))
    assert numbers(mm.anova("rt ~ group", data, **options)) == expected


def test_pairs_from_a_long_table_are_tested_as_pairs():
    data = mixed().query("group == 'x'")
    test = mm.ttest(*mm.pick_samples(data, "y", group="time", participant="id"))
    wide = data.pivot_table("y", "id", "time")
    assert numbers(test) == pytest.approx(numbers(mm.ttest(wide["post"], wide["pre"], True)))


def test_people_numbered_afresh_are_found_after_melting_and_in_measures():
    melted = mixed("training").sort_values(["time", "training"])
    with pytest.raises(mm.InputError, match=r"between=\['training'\]"):
        mm.anova("y ~ training * time", melted, participant="id")
    with pytest.raises(mm.InputError, match="in several groups"):
        mm.detection.measures(COUNTS.assign(participant=COUNTS.groupby("group").cumcount()))
    with pytest.raises(mm.InputError, match="in several groups"):
        mm.detection.measures(COUNTS.assign(ID=COUNTS.groupby("group").cumcount()), "ID")


@pytest.mark.parametrize("code", [3, "high"])
@pytest.mark.parametrize("as_text", [True, False])
def test_an_spss_code_can_be_declared_missing_by_number_or_by_label(code, as_text):
    labels = {1.0: "low", 2.0: "middle", 3.0: "high", 4.0: "top"}
    codes = pd.Series(np.resize([1.0, 2, 3, 4, 4], 80))
    data = study().assign(item=codes.map(labels) if as_text else codes)
    data.attrs["value_labels"] = {"item": labels}
    assert numbers(mm.ttest(data["item"], missing=[code])) == numbers(mm.ttest(codes[codes != 3]))
    result = mm.anova("score ~ item", data, factors="item", missing=[code])
    assert result.design.variables["item"].levels == ["low", "middle", "top"]


def test_copies_that_were_numbered_afterwards_are_found():
    twice = pd.concat([study().drop(columns="id")] * 2).assign(row=range(160))
    with pytest.raises(mm.InputError, match="80 duplicated rows"):
        mm.anova("score ~ group", twice)


def test_ordinary_small_numbers_are_seldom_doubted():
    rng = np.random.default_rng(1)
    for draw in (lambda: rng.normal(4, 3, 40).round(), lambda: rng.poisson(3, 60)):
        assert sum(bool(find_codes(pd.Series(draw()))) for _ in range(300)) <= 9


@pytest.mark.parametrize("label", ["Pooled", "Total (95% CI)", "Combined", "All studies"])
def test_a_pooled_row_is_not_a_study(label):
    pooled = pd.DataFrame({"study": [label], "d": [0.01], "se": [0.047]})
    result = mm.meta_analysis(pd.concat([LABS[["study", "d", "se"]], pooled]))
    assert numbers(result) == numbers(mm.meta_analysis(LABS))


@pytest.mark.parametrize("label", ["combined", "average"])
def test_a_group_may_be_named_like_a_summary(label, tmp_path):
    data = study()[["group", "score"]].replace("b", label)
    data.to_csv(tmp_path / "data.csv", index=False)
    for table in (data, mm.read_table(tmp_path / "data.csv")):
        assert two_samples(table).df == 78
        assert not table.attrs.get("notes")


def test_a_code_named_after_the_samples_were_picked_still_counts():
    samples = mm.pick_samples(study(), "score", group="group")
    assert mm.ttest(*samples, missing=[20]).df == 78 - (study()["score"] == 20).sum() < 78
