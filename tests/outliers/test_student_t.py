import tempfile

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import stats

from engine.errors import InputError
from engine.outliers.stan_sampler import CHAINS, cmdstan_is_installed, sample_with_stan
from engine.outliers.student_t import PRIORS, Posterior, StudentT, centre_and_spread, compress
from engine.outliers.student_t_sampler import sample_posterior
from engine.outliers.student_t_tails import log_tail_area, outlier_probabilities

RNG = np.random.default_rng(0)
CASES = {
    "five": (np.array([-1.2, -0.3, 0.1, 0.8, 6.0]), StudentT()),
    "five, the paper's priors": (np.array([-1.2, -0.3, 0.1, 0.8, 6.0]), PRIORS["paper"]),
    "heavy": (0.3 + RNG.standard_t(2, 300), StudentT()),
    "mostly tied": (np.r_[np.zeros(40), RNG.normal(size=15)], StudentT(least_scale=0.05)),
    "constant": (np.zeros(12), StudentT(least_scale=0.05)),
    "far": (np.r_[np.random.default_rng(2).normal(size=200), 7, 9, 40], StudentT(least_nu=10, far_share=0.03)),
    "compressed": (RNG.standard_t(5, 3000), StudentT()),
}


def unbounded(posterior):
    location, scale, nu = posterior.draws
    return np.array([np.arcsinh(location), np.log(scale), np.log(nu)])


def mean_and_error(draws, chains=1):
    return draws.mean(axis=1), array_stats.mcse(draws.reshape(len(draws), chains, -1))


@pytest.mark.parametrize("case", ["five", "heavy", "mostly tied", "constant"])
def test_the_sampler_matches_integration_on_a_grid(case):
    values, model = CASES[case]
    posterior = sample_posterior(values, model, seed=1, draws=20_000)
    reach = 8 * posterior.draws[0].std()
    location = np.linspace(-reach, reach, 41)[:, None, None] + np.median(values)
    low, high = np.log(np.quantile(posterior.draws[1] - model.least_scale, [0, 1]))
    over_floor, over_one = np.exp(np.linspace(low - 1, high + 1, 40))[:, None], np.exp(np.linspace(-12, 5.5, 60))
    scale, nu = model.least_scale + over_floor, 1 + over_one
    log_mass = stats.norm.logpdf(location) + stats.norm.logpdf(scale, 1) + stats.gamma.logpdf(nu, 2, scale=10)
    log_mass += np.log(over_floor * over_one) + len(values) * (stats.t.logpdf(0, nu) - np.log(scale))
    for value, count in zip(*np.unique(values, return_counts=True), strict=True):
        log_mass -= count * (nu + 1) / 2 * np.log1p(((value - location) / scale) ** 2 / nu)
    mass = np.exp(log_mass - log_mass.max())
    parts = [np.arcsinh(location), np.log(scale), np.log(nu)]
    for power in (1, 2):
        mean, error = mean_and_error(unbounded(posterior) ** power)
        exact = [(mass * part**power).sum() / mass.sum() for part in parts]
        assert (np.abs(mean - exact) < 4 * error).all()


@pytest.fixture(scope="module")
def stan_folder(request, tmp_path_factory):
    if not cmdstan_is_installed():
        pytest.skip("CmdStan is not installed; set CMDSTAN to run the comparison with Stan")
    # Compiling takes half a minute, so the program is kept between test runs.
    cache = getattr(request.config, "cache", None)
    return cache.mkdir("stan") if cache else tmp_path_factory.mktemp("stan")


@pytest.mark.parametrize("case", CASES)
def test_the_sampler_agrees_with_stan(case, stan_folder):
    values, model = CASES[case]
    both = sample_posterior(values, model, 1, draws=8000), sample_with_stan(values, model, 1, stan_folder, draws=4000)
    for power in (1, 2):
        ours, our_error = mean_and_error(unbounded(both[0]) ** power)
        stans, stans_error = mean_and_error(unbounded(both[1]) ** power, CHAINS)
        assert (np.abs(ours - stans) < 4 * np.hypot(our_error, stans_error)).all()
    probabilities = [outlier_probabilities(posterior, values)["probability"] for posterior in both]
    np.testing.assert_allclose(*probabilities, atol=0.04)


def test_stan_keeps_its_files_in_the_folder_given_and_removes_them(stan_folder, monkeypatch):
    made, real = [], tempfile._mkstemp_inner
    monkeypatch.setattr(tempfile, "_mkstemp_inner", lambda folder, *rest: made.append(folder) or real(folder, *rest))
    sample_with_stan(*CASES["five"], 1, stan_folder, draws=40)
    assert all(str(folder).startswith(str(stan_folder)) for folder in made)
    assert all(path.name.startswith("student_t_") for path in stan_folder.iterdir())


def test_without_cmdstan_the_message_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setenv("CMDSTAN", str(tmp_path / "absent"))
    with pytest.raises(InputError, match="install_cmdstan"):
        sample_with_stan(*CASES["five"], 1, tmp_path)


def test_a_million_residuals_give_the_exact_posterior():
    values = 0.2 + 0.7 * np.random.default_rng(1).standard_t(4, 1_000_000)
    draws = sample_posterior(values, StudentT(), 1).draws
    assert (np.abs(draws.mean(axis=1) - [0.2, 0.7, 4]) < 4 * draws.std(axis=1)).all()
    points, counts = compress(values, *centre_and_spread(values, 0.001))
    some = draws[:, ::100]
    exact = np.array([stats.t.logpdf(values, nu, location, scale).sum() for location, scale, nu in some.T])
    compressed = np.array([stats.t.logpdf(points, nu, location, scale) @ counts for location, scale, nu in some.T])
    assert len(points) < 400
    assert np.ptp(exact - compressed) < 0.01 < 1 < np.ptp(exact)


@pytest.mark.parametrize("rows", [1, 2, 5, 30, 1000, 100_000])
@pytest.mark.parametrize("shape", ["normal", "cauchy", "constant", "half tied", "two values", "wild"])
def test_the_chain_mixes_on_awkward_residuals(rows, shape):
    normal = np.random.default_rng(rows).normal(size=rows)
    values = {
        "normal": normal,
        "cauchy": normal / np.roll(normal, 1),
        "constant": np.zeros(rows),
        "half tied": np.maximum(normal, 0),
        "two values": np.sign(normal),
        "wild": np.r_[normal, 1e12],
    }[shape]
    assert array_stats.ess(sample_posterior(values, StudentT(), 3).draws[:, None]).min() > 100


def test_log_tail_area_matches_scipy_and_never_saturates():
    t, nu = np.r_[0, np.geomspace(0.01, 25, 80)][:, None], np.geomspace(1, 5000, 40)
    np.testing.assert_allclose(log_tail_area(t, nu), np.log(2) + stats.t.logsf(t, nu), atol=2e-4, rtol=1e-4)
    assert (np.diff(log_tail_area(np.geomspace(1, 1e12, 500)[:, None], nu), axis=0) < 0).all()


def test_probabilities_equal_the_tail_areas_of_the_draws():
    values, model = CASES["heavy"]
    posterior = Posterior(sample_posterior(values, model, 1).draws[:, :500])
    location, scale, nu = posterior.draws
    tails = 2 * stats.t.sf(np.abs(values[:, None] - location) / scale, nu)
    found = outlier_probabilities(posterior, values)
    np.testing.assert_allclose(found["log_tail"], np.log(tails.mean(axis=1)), atol=0.005)
    np.testing.assert_allclose(found["probability"], 1 - tails.mean(axis=1), atol=0.005)
    for name, level in {"lower_95": 0.025, "lower_80": 0.1, "upper_80": 0.9, "upper_95": 0.975}.items():
        np.testing.assert_allclose(found[name], np.quantile(1 - tails, level, axis=1), atol=0.01)


def test_intervals_nest_around_the_probability_however_far_out():
    posterior = sample_posterior(RNG.normal(size=50), StudentT(), 1)
    found = outlier_probabilities(posterior, np.sinh(np.linspace(-20, 20, 2001)))
    ordered = [found[name] for name in ("lower_95", "lower_80", "probability", "upper_80", "upper_95")]
    assert (np.diff([np.zeros(2001), *ordered, np.ones(2001)], axis=0) >= -1e-15).all()
    assert (np.diff(found["log_tail"][1050:]) < 0).all()
