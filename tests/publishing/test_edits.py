"""Chapters as a student runs them: with other priors and other data, and the checks left in."""

import ast
from dataclasses import dataclass
from textwrap import dedent

import nbformat
import papermill
import pytest
from nbformat.v4 import new_code_cell

from book.execute import CELL_TIMEOUT_SECONDS, code_cells, missing_data, read
from book.layout import NOTEBOOKS
from manymodels.classroom.checks import BINDING, NOTE
from manymodels.classroom.copies import has_tag
from manymodels.classroom.kernel import use_own_kernel


@dataclass
class Edit:
    """Changes to a chapter's code, each made in one place, and what must then be true."""

    chapter: int
    name: str
    changes: dict[str, str]
    assertions: str


EDITS = [
    Edit(
        1,
        "other stories and demons",
        {
            '"accident": stats.gamma(8, scale=15),': '"accident": stats.gamma(8, scale=30), '
            '"strike": stats.gamma(3, scale=90),',
            '"accident": 0.15}': '"accident": 0.15, "strike": 0.3}',
            "deadline = 30": "deadline = 45",
            ', "perfect": 1.0}': "}",
            '"111110110011011110101111011101"': '"1101011" * 35',
            "pd.Series(1, demons.index)": "pd.Series([5, 1, 1, 1], demons.index)",
        },
        """
        near(mm.compare(np.log(likelihood), prior=prior).table["posterior"], posterior)
        near([averaging.iloc[0], np.mean(mixed > 45)], prior @ late, atol=0.01)
        near(update(priors["ours"], final_likelihood), final)
        near(posteriors[:, 0].mean(axis=0), first_sizes, atol=0.1)
        """,
    ),
    Edit(
        2,
        "a beta prior and more trials",
        {
            "correct, trials = 14, 20": "correct, trials = 41, 60",
            "stats.uniform(0.5, 0.5)": "stats.beta(8, 3)",
            "items = 40": "items = 25",
        },
        """
        near(evidence, stats.betabinom.pmf(41, 60, 8, 3), rtol=1e-4)
        near([np.exp(estimate.log_value), np.mean(simulated == 41)], evidence, rtol=0.03)
        near([bets.loc[41, "aware"], forecasts(aware).prod() * orders], evidence)
        """,
    ),
    Edit(
        2,
        "a prior that spills past 1, and a perfect score",
        {
            "correct, trials = 14, 20": "correct, trials = 8, 8",
            "stats.uniform(0.5, 0.5)": "stats.norm(0.7, 0.3)",
        },
        "near([np.exp(estimate.log_value), np.mean(simulated == 8)], evidence, rtol=0.03)",
    ),
    Edit(
        3,
        "a narrow prior and more patients",
        {
            "prior = stats.cauchy(0, 2**0.5 / 2)": "prior = stats.cauchy(0, 0.2)",
            "0.8, 4.6, 1.4]": "0.8, 2.6, 1.4, -0.9, 0.3, -1.1]",
        },
        """
        by_hand = [under_effect / under_null, prior.pdf(0) / posterior[at_zero]]
        near(by_hand, np.exp(test.log_bf("effect")), rtol=1e-4)
        near(by_scale.iloc[np.abs(scales - 0.2).argmin()], test.log_bf("effect"))
        near(test.sequential().iloc[-1], test.log_bf("effect"))
        """,
    ),
    Edit(
        3,
        "a one-sided prior and a huge effect",
        {
            "prior = stats.cauchy(0, 2**0.5 / 2)": "prior = stats.halfnorm(0, 2)",
            "np.array([1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4])": (
                "np.random.default_rng(1).normal(5, 1, 25)"
            ),
        },
        'near(np.log(under_effect / under_null), test.log_bf("effect"), atol=0.001)',
    ),
    Edit(
        4,
        "six schools, other priors and another outcome",
        {
            "prior_sd=1)": "prior_sd=3)",
            "[28, 8, -3, 7, -1, 1, 18, 12]": "[21, 8, -3, 17, 25, 11]",
            "[15, 10, 16, 11, 9, 11, 10, 18]": "[12, 10, 16, 11, 9, 11]",
            "mean_sd, spread_sd = 10, 10": "mean_sd, spread_sd = 25, 4",
            '"physical_post", "physical_pre"': '"depression_post", "depression_pre"',
        },
        """
        near(estimate, twelve.exact, atol=0.03)
        near(evidence.log_value, exact, atol=4 * evidence.error)
        near(second.log_value, exact, atol=4 * second.error)
        near(ratio.log_bf("effect"), schools.log_bf("common"), atol=0.02)
        near(scores_against_null(25), [schools.log_bf("common"), loo_lead], atol=0.1)
        """,
    ),
    Edit(
        5,
        "a wider prior, unequal cells and other columns",
        {
            '"pretest + group": 0.395': '"pretest + group": 0.9',
            "scale = 0.5 ": "scale = 1.2 ",
            'teeth = mm.datasets.load("toothgrowth")': 'teeth = mm.datasets.load("help_prepost")',
            'measure, factor = "len", "dose"': 'measure, factor = "physical_pre", "sex"',
            '"physical_post", "physical_pre"': '"depression_post", "depression_pre"',
            'moderator = "group", "sex"': 'moderator = "sex", "group"',
            'load("puzzles")': 'load("puzzles").query("ID <= 9").rename(columns={"RT": "seconds"})',
            '= "RT", "ID"': '= "seconds", "ID"',
        },
        """
        near(np.exp(anxiety.inclusion()["log_bf"][ours.index]), ours)
        near(sums["posterior"], anxiety.inclusion()["posterior"][sums.index])
        near(by_hand, package.log_bf("sex"), atol=0.005)
        near(views.loc["uniform", "log_bf"], health.inclusion()["log_bf"]["sex"])
        """,
    ),
    Edit(
        6,
        "fewer states and predictors, and other priors",
        {
            'load("uscrime")': 'load("uscrime").iloc[5:].drop(columns=["Po2", "LF", "U1"])',
            'trio = ["Po1", "Ineq", "Prob"]': 'trio = ["Po1", "Ed", "M", "Prob"]',
            '"scale": 2**0.5 / 4': '"scale": 1',
            'model_prior = "uniform"': "model_prior = 0.25",
            'drop(columns="country")': 'drop(columns=["country", "Hindu"])',
        },
        """
        near(by_hand, small.inclusion()["posterior"])
        near(np.mean(visits, axis=0), by_hand, atol=0.03)
        near(fits[start].inclusion()["posterior"], result.inclusion()["posterior"])
        near(paths["averaging"].iloc[-1], result.effects()["mean"], atol=1e-6)
        """,
    ),
    Edit(
        7,
        "other families of prior, and the literatures swapped",
        {
            'labs = mm.datasets.load("facial_feedback")': (
                'labs = mm.datasets.load("lehmann2018_red_attraction").tail(12)'
            ),
            'red = mm.datasets.load("lehmann2018_red_attraction")': (
                'red = mm.datasets.load("facial_feedback")'
            ),
            "stats.cauchy(0, 2**0.5 / 2)": "stats.norm(0.1, 0.3)",
            "stats.invgamma(1, scale=0.15)": "stats.norm(0.1, 0.2)",
        },
        """
        near(softmax(by_hand), smiles.table["posterior"], atol=0.003)
        near(by_paper.table["posterior"], naive.table["posterior"])
        # PET by hand, on the grids of the two priors.
        slopes = stats.halfcauchy(0, 1).ppf(evenly[2::5])
        terms = [
            log_likelihood(delta_prior.ppf(evenly), taus, red.assign(d=red["d"] - b * red["se"]))
            for b in slopes
        ]
        pet = logsumexp(terms) - np.log(np.size(terms))
        near(robust.evidence["effect, PET"].log_value, pet, atol=0.1)
        """,
    ),
    Edit(
        8,
        "a sparse prior, fewer people and other items",
        {
            'load("bfi").dropna()': 'load("bfi").dropna().iloc[:700, :15]',
            '{"N1": "anger", "N3": "swings", "N4": "blue"}': (
                '{"E4": "friends", "A5": "ease", "A2": "asks"}'
            ),
            '["N1", "N2", "N3", "N4", "N5"]': '["E1", "E2", "E3", "E4"]',
            "head(60)": "head(45)",
            "edge_prior = 0.5": "edge_prior = 0.2",
        },
        """
        near(partial[0, 2], leftover("friends").corr(leftover("asks")))
        near(small.table["probability"], posterior @ holds, atol=0.02)
        near(nothing.table["probability"], 0.2, atol=0.02)
        assert samples[-1] == 700
        """,
    ),
    Edit(
        9,
        "other people, base rates and priors",
        {
            '[69, 40], "n_signal": 100, "false_alarms": [31, 2], "n_noise": 100': (
                '[45, 30, 50], "n_signal": 60, "false_alarms": [20, 3, 35], "n_noise": 80'
            ),
            '["relaxed", "cautious"], name': '["Ann", "Bo", "Cy"], name',
            "np.array([0.1, 0.3, 0.5, 0.7, 0.9])": "np.array([0.2, 0.5, 0.8])",
            "lean_prior = stats.uniform(0, 1)": "lean_prior = stats.beta(2, 2)",
        },
        """
        columns = ["d_prime", "criterion", "midpoint_criterion", "D", "g"]
        near(measured.loc[two.index, columns], by_sdt.join(by_threshold), atol=1e-9)
        near(scores["D"].mean(), by_threshold["D"]["Ann"], atol=0.03)
        assert recovery["trials"].max() == 3000
        """,
    ),
    Edit(
        10,
        "narrower priors, and shuffled data with no known truth",
        {
            "people=15,": "people=(9, 12),",
            "    seed=5,\n)": "    seed=5,\n).sample(frac=1, random_state=1).iloc[:, :5]",
            "mean_sd = 1 ": "mean_sd = 0.7 ",
            "effect_scale = 2**0.5 / 2": "effect_scale = 0.3",
            "sd_scale = 5 ": "sd_scale = 1 ",
            "pm.sample(1000,": "pm.sample(600,",
            'load("freeman2010_lexical_decision")': (
                'load("freeman2010_lexical_decision").head(2000)'
            ),
        },
        """
        near(gaps, 0, atol=1e-6)
        assert np.corrcoef(alone, in_hierarchy)[0, 1] > 0.8
        """,
    ),
    Edit(
        11,
        "one narrow scale, and half of the people",
        {
            "scales = [0.5, 2**0.5 / 2]": "scales = [0.3]",
            'load("source_monitoring_recognition")': 'load("source_monitoring_recognition")[::2]',
            "hits, false_alarms = 0.75, 0.2": "hits, false_alarms = 0.6, 0.3",
        },
        """
        near(by_hand, row["discriminability"] / row["both"], rtol=0.25)
        own = eight.table["posterior"].iloc[:4]
        near(own / own.sum(), real.table.loc[("sdt", 0.3)], atol=1e-6)
        packaged = eight.log_bf("sdt: discriminability", "sdt: both")
        near(np.interp(5, widths, within), packaged, atol=0.2)
        """,
    ),
    Edit(
        12,
        "stricter exclusions and other patients",
        {
            "lowest_accuracy = 24, 0.5": "lowest_accuracy = 36, 0.6",
            'groups = ["ADHD", "SCHZ"]': 'groups = ["SCHZ", "BIPOLAR"]',
        },
        """
        assert three.levels == plain.levels == groups
        assert len(three.counts.participants) == len(each) == len(cost)
        assert people.loc[three.counts.participants, "answers"].min() >= 36
        """,
    ),
    Edit(
        13,
        "larger studies of rarer, smaller effects",
        {
            "n = 30": "n = 50",
            "prior_scale = 0.5, 2**0.5 / 2": "prior_scale = 0.3, 0.35",
            "low, high = 0.5, 0.4, 0.6": "low, high = 0.7, 0.6, 0.8",
        },
        """
        near(said.mean(), 0.3, atol=0.02)
        looked_up = np.interp(np.abs(t_values), t_grid, on_grid)
        near(looked_up.clip(max=5), log_bfs.clip(max=5), atol=0.01)
        near(other_world(0.35, 0.3)[0].mean(), 0.3, atol=0.01)
        near(outcomes.mean(), 0.7, atol=0.05)
        """,
    ),
]
IN_EVERY_RUN = "a narrow prior and more patients"

# Once a chapter has named a prior, these calls must be given one, by name or with **.
ARGUMENTS = {
    3: {"mm.ttest": "prior", "mm.ttest_from_stats": "prior"},
    5: {"mm.anova": "scale", "mm.ttest": "prior"},
    6: {"mm.regression": "prior"},
    7: {"mm.meta_analysis": "prior"},
    8: {"mm.network": "edge_prior"},
    10: {"mm.ensemble": "scales"},
    11: {"mm.ensemble": "scales"},
}


def chapter(number):
    (path,) = NOTEBOOKS.glob(f"{number:02}-*.ipynb")
    return path


def label(edit):
    return f"{edit.chapter}: {edit.name}"


def edited(edit):
    notebook = read(chapter(edit.chapter))
    cells = [cell for cell in code_cells(notebook) if not has_tag(cell, "check")]
    for old, new in edit.changes.items():
        assert sum(cell.source.count(old) for cell in cells) == 1, f"{old!r} is not in one place."
        for cell in cells:
            cell.source = cell.source.replace(old, new)
    return notebook


@pytest.mark.parametrize("edit", EDITS, ids=label)
def test_each_input_is_set_in_one_place(edit):
    edited(edit)


@pytest.mark.parametrize("number", ARGUMENTS)
def test_no_call_falls_back_on_a_default_prior(number):
    cells = [cell for cell in code_cells(read(chapter(number))) if not has_tag(cell, "check")]
    for node in ast.walk(ast.parse("\n".join(cell.source for cell in cells))):
        if isinstance(node, ast.Call) and (needed := ARGUMENTS[number].get(ast.unparse(node.func))):
            assert {needed, None} & {each.arg for each in node.keywords}, ast.unparse(node)


@pytest.mark.parametrize(
    "edit",
    [
        pytest.param(edit, marks=[] if edit.name == IN_EVERY_RUN else pytest.mark.edits)
        for edit in EDITS
    ],
    ids=label,
)
def test_an_edited_chapter_runs_and_agrees_with_itself(edit, tmp_path, monkeypatch):
    if reason := missing_data(chapter(edit.chapter), download=False):
        pytest.skip(reason)
    monkeypatch.delenv(BINDING, raising=False)
    use_own_kernel()
    notebook = edited(edit)
    last = f"from numpy.testing import assert_allclose as near\n{dedent(edit.assertions)}"
    notebook.cells.append(new_code_cell(last))
    nbformat.write(notebook, tmp_path / "edited.ipynb")
    executed = papermill.execute_notebook(
        tmp_path / "edited.ipynb",
        tmp_path / "executed.ipynb",
        cwd=tmp_path,
        progress_bar=False,
        execution_timeout=CELL_TIMEOUT_SECONDS,
    )
    from_checks = {
        "".join(output.get("text", "a figure or a table") for output in cell.outputs)
        for cell in code_cells(executed)
        if has_tag(cell, "check")
    }
    assert from_checks - {""} == {f"{NOTE}\n"}
