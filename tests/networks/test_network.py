from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import squareform
from scipy.special import gammaln, logsumexp, softmax

import manymodels as mm
from manymodels.networks.centrality import betweenness, closeness

BFI = mm.datasets.load("bfi").dropna()


def log_constant(graph, df, scale, draws=20_000):
    """The G-Wishart normalising constant, by Atay-Kayis and Massam's (2005) simulation."""
    rng, size = np.random.default_rng(0), len(graph)
    root, after = np.linalg.cholesky(np.linalg.inv(scale)).T, np.triu(graph).sum(axis=1)
    (free, factor), penalty = np.zeros((2, size, size, draws)), 0
    for i in range(size):
        for j in range(i, size):
            if i == j:
                free[i, j] = np.sqrt(rng.chisquare(df + after[i], draws))
            elif graph[i, j]:
                free[i, j] = rng.normal(size=draws)
            else:
                needed = -(factor[:i, i] * factor[:i, j]).sum(axis=0) / factor[i, i]
                free[i, j] = (needed - root[:, j] @ free[i]) / root[j, j]
                penalty = penalty + free[i, j] ** 2 / 2
            factor[i, j] = root[:, j] @ free[i]
    terms = after / 2 * np.log(2 * np.pi) + (df + after) / 2 * np.log(2) + gammaln((df + after) / 2)
    terms += (df + graph.sum(axis=1)) * np.log(np.diag(root))
    return terms.sum() + logsumexp(-penalty * np.ones(draws), b=1 / draws)


def enumerate_graphs(data, draws=20_000):
    size = data.shape[1]
    scale = np.eye(size) + data.corr().to_numpy() * (len(data) - 1)
    flags = np.array(list(product([0, 1], repeat=size * (size - 1) // 2)))
    return flags, softmax(
        [
            log_constant(graph, 2 + len(data), scale, draws)
            - log_constant(graph, 3, np.eye(size), draws)
            for graph in map(squareform, flags)
        ]
    )


def from_a_cycle(size, rows, weight):
    precision = np.eye(size) + weight * (np.roll(np.eye(size), 1, 0) + np.roll(np.eye(size), -1, 0))
    rng = np.random.default_rng(1)
    return pd.DataFrame(rng.multivariate_normal(np.zeros(size), np.linalg.inv(precision), rows))


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("A[1-4]", [0.483, 0.179, 0.142, 0.978, 0.088, 0.976]),
        ("N[1-5]", [1.000, 0.909, 0.099, 0.117, 0.571, 0.133, 0.109, 0.873, 0.367, 0.940]),
    ],
)
def test_agrees_with_enumeration_done_elsewhere(pattern, expected):
    net = mm.network(BFI.head(60).filter(regex=pattern), seed=1)
    np.testing.assert_allclose(squareform(net.edges), expected, atol=0.01)


@pytest.mark.parametrize(
    ("size", "rows", "weight", "draws"),
    [(4, 40, 0.4, 20_000), (4, 150, 0.3, 20_000), (5, 40, 0.4, 3000), (4, 3, 0.3, 20_000)],
)
def test_agrees_with_enumeration_on_data_from_a_cycle(size, rows, weight, draws):
    data = from_a_cycle(size, rows, weight)
    flags, probabilities = enumerate_graphs(data, draws)
    net = mm.network(data, seed=1)
    np.testing.assert_allclose(squareform(net.edges), probabilities @ flags, atol=0.02)
    best = (flags == squareform(net.graph())).all(axis=1)
    assert net.graphs(1)["share"].item() == pytest.approx(probabilities[best].item(), abs=0.02)


@pytest.mark.parametrize("edge_prior", [0.2, 0.5, 0.8])
def test_with_no_data_the_prior_comes_back(edge_prior):
    net = mm.network(BFI.iloc[:, :10], seed=1, edge_prior=edge_prior, prior_only=True)
    np.testing.assert_allclose(squareform(net.edges), edge_prior, atol=0.01)


def test_given_the_full_graph_the_posterior_is_wishart():
    data = BFI.iloc[:15, :4]
    table = mm.network(data, seed=1).given(np.ones((4, 4))).table
    scale = np.linalg.inv(np.eye(4) + 14 * data.corr())
    k = stats.wishart(3 + 14 + 3, scale).rvs(40_000, random_state=1)
    i, j = np.triu_indices(4, 1)
    exact = -k[:, i, j] / np.sqrt(k[:, i, i] * k[:, j, j])
    np.testing.assert_allclose(table["partial_correlation"], exact.mean(axis=0), atol=0.01)
    np.testing.assert_allclose(
        table[["lower", "upper"]].T, np.quantile(exact, [0.025, 0.975], 0), atol=0.025
    )


def test_the_big_five_repeats_within_its_stated_error():
    first, second = (mm.network(mm.datasets.load("bfi"), seed=s) for s in (1, 2))
    assert first.partial_correlations.loc["N1", "N2"] == pytest.approx(0.55, abs=0.01)
    real = np.mean(squareform(first.edges - second.edges) ** 2) ** 0.5
    stated = np.mean(squareform(first.errors**2 + second.errors**2)) ** 0.5
    assert real < 0.01
    assert 0.7 < real / stated < 1.4
    assert "2,236 rows" in repr(first)
    assert "Dropped 564 rows with no value for 'education'" in repr(first)


def test_a_seed_repeats_and_units_do_not_matter():
    data = BFI.iloc[:50, :5]
    np.testing.assert_allclose(
        mm.network(data, 3).edges, mm.network(data * 1024, 3).edges, atol=1e-9
    )


def test_centrality_of_a_path_with_a_stray_node():
    weights = np.zeros((5, 5))
    weights[[0, 1, 2], [1, 2, 3]] = [0.5, -0.5, 0.25]
    weights += weights.T
    assert betweenness(weights).tolist() == [0, 2, 2, 0, 0]
    assert closeness(weights)[[0, 4]] == pytest.approx([(1 / 2 + 1 / 4 + 1 / 8) / 4, 0])


def test_few_rows_and_lumpy_columns_get_a_proper_posterior():
    few = mm.network(from_a_cycle(8, 5, 0.3), seed=1)
    assert few.table["probability"].between(0.05, 0.95).all()
    lumpy = mm.network(BFI.iloc[:100, :3].assign(rare=np.arange(100) < 5), seed=1)
    assert "80% of rows: 'rare'" in repr(lumpy)
    assert lumpy.centrality()["most_central"].sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.assign(total=d.sum(axis=1)), "'total' can be computed from 'A1'"),
        (lambda d: d.head(4).assign(copy=7 - d["A1"]), "'copy' can be computed from 'A1'"),
        (lambda d: d.assign(m=(d.sum(axis=1) / 7).round(2)), "'m' can be computed from"),
        (lambda d: d.assign(id=range(50)), "'id' just counts the rows"),
        (lambda d: d.corr(), "a row for each person"),
        (lambda d: d.assign(A2=3), "'A2' is constant"),
        (lambda d: d.assign(A2=np.nan), "most are 'A2'"),
        (lambda d: d.assign(name="x"), "'name' must hold numbers.*columns="),
        (lambda d: pd.DataFrame(np.eye(151)), "2 to 150 variables"),
    ],
)
def test_bad_input_names_the_column(change, message):
    with pytest.raises(ValueError, match=message):
        mm.network(change(BFI.iloc[:50, :5]))


def test_each_edge_can_have_its_own_prior():
    data, priors = BFI[["A1", "A2", "A3", "A4"]].head(60), np.linspace(0.1, 0.9, 6)
    matrix = pd.DataFrame(squareform(priors), data.columns, data.columns)
    alone = mm.network(data, seed=1, edge_prior=matrix.iloc[::-1, ::-1], prior_only=True)
    np.testing.assert_allclose(squareform(alone.edges), priors, atol=0.005)
    np.testing.assert_allclose(alone.table["log_bf"], 0, atol=0.02)
    fitted = mm.network(data, seed=1, edge_prior=matrix.to_numpy())
    assert "0.1 to 0.9, depending on the edge" in repr(mm.report.network(fitted))
    with pytest.raises(ValueError, match="symmetric 4 × 4"):
        mm.network(data, edge_prior=np.triu(matrix))
