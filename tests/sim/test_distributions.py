import pickle

import numpy as np
import pytest
from scipy import stats

import tickwise as tw
from tickwise.analysis.control_variates.extraction import extract_layout
from tickwise.models import Bank
from tickwise.sim.fingerprint.digest import compute_digest

SCIPY_EQUIVALENTS = [
    (tw.Integers(1, 5), stats.randint(1, 6)),
    (tw.Uniform(4, 9), stats.uniform(4, 5)),
    (tw.Exponential(15), stats.expon(scale=15)),
    (tw.Triangular(1, 2, 7), stats.triang(1 / 6, 1, 6)),
    (tw.LogNormal(5, 5), stats.lognorm(np.log(2) ** 0.5, scale=5 / 2**0.5)),
    (tw.Normal(-2, 3), stats.norm(-2, 3)),
    (tw.Gamma(6, 3), stats.gamma(4, scale=1.5)),
    (tw.Empirical([2, 0, 1, 1]), stats.binom(2, 0.5)),
    (tw.Empirical({2: 1, 0: 1, 1: 2, 7: 0}), stats.binom(2, 0.5)),
    (tw.Categorical({2: 0.25, 0: 0.25, -1: 0, 1: 0.5}), stats.binom(2, 0.5)),
    (tw.Bernoulli(0.3), stats.bernoulli(0.3)),
    (tw.Erlang(3, 6), stats.gamma(3, scale=2)),
    (tw.Weibull(1.5, 3), stats.weibull_min(1.5, scale=3)),
    (tw.TruncatedNormal(1, 2), stats.truncnorm(-0.5, np.inf, 1, 2)),
    (tw.TruncatedNormal(1, 2, 3, 4), stats.truncnorm(1, 1.5, 1, 2)),
    (tw.TruncatedNormal(1, 2, -np.inf, np.inf), stats.norm(1, 2)),
    (tw.TruncatedNormal(0, 1, 40), stats.truncnorm(40, np.inf)),
    (tw.TruncatedNormal(0, 1, -np.inf, -40), stats.truncnorm(-np.inf, -40)),
    (tw.Distribution.of(stats.truncnorm(0, np.inf)), stats.halfnorm()),
    (tw.Distribution.of(stats.weibull_min(1.5, scale=3)), stats.weibull_min(1.5, scale=3)),
]
DISTRIBUTIONS = [distribution for distribution, _ in SCIPY_EQUIVALENTS]

parametrize_scipy_equivalents = pytest.mark.parametrize(
    ("distribution", "reference"), SCIPY_EQUIVALENTS, ids=list(map(str, DISTRIBUTIONS))
)


@parametrize_scipy_equivalents
def test_sample_matches_scipy_cdf(distribution, reference):
    samples = distribution.sample(np.random.default_rng(0), 40_000)

    for quantile in np.quantile(samples, [0.1, 0.3, 0.6, 0.9], method="lower"):
        assert np.mean(samples <= quantile) == pytest.approx(reference.cdf(quantile), abs=0.01)


@parametrize_scipy_equivalents
def test_moments_and_support_match_scipy(distribution, reference):
    assert distribution.mean == pytest.approx(reference.mean())
    assert distribution.sd == pytest.approx(reference.std(), rel=1e-5)
    assert distribution.support == pytest.approx(reference.support())


@pytest.mark.parametrize("format_text", [str, repr])
@pytest.mark.parametrize("distribution", [tw.Constant(2.5), *DISTRIBUTIONS], ids=str)
def test_distribution_round_trips_through_text(distribution, format_text):
    assert repr(tw.Distribution.of(format_text(distribution))) == repr(distribution)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("exponential(0)", "mean must be greater than 0"),
        ("exponential(1, 2)", r"invalid arguments in 'exponential\(1, 2\)'"),
        ("exponential(True)", "mean must be a finite number, got True"),
        ("exponential(1e999)", "mean must be a finite number, got inf"),
        ("exponential('3')", "mean must be a finite number, got '3'"),
        ("integers(1.5, 2.5)", "low and high must be integers"),
        ("uniform(3, 1)", "low must be at most high"),
        ("triangular(1, 5, 3)", "mode must be between low and high"),
        ("empirical([])", "values must be a list of at least one number"),
        ("gamma(1, -1)", "sd must be greater than 0"),
        ("normal(0, 0)", "sd must be greater than 0"),
        ("empirical({1: -1, 2: 3})", r"values\[1\] must be a non-negative weight, got -1"),
        ("empirical({1: 0})", "values must have a weight greater than 0"),
        ("empirical({'a': 1})", "each key of values must be a finite number, got 'a'"),
        ("categorical(['a', 'b'])", "weights must be a dict"),
        ("categorical({})", "weights must have a weight greater than 0"),
        ("categorical({'a': inf})", r"weights\['a'\] must be a finite number, got inf"),
        ("bernoulli(1.5)", "p must be between 0 and 1"),
        ("erlang(2.5, 1)", "shape must be an integer"),
        ("weibull(0.001, 1)", "shape must be at least 0.01"),
        ("truncated_normal(1, 0)", "sd must be greater than 0"),
        ("truncatednormal(1, 1, high=-1)", "low must be less than high"),
        ("truncatednormal(1, 1, high='2')", "high must be a number, got '2'"),
        ("truncatednormal(-1, 1e-9)", "mean must be within 100,000 sd"),
        ("bell(0, 1)", "unknown distribution 'bell'"),
        ("nan", "got 'nan'"),
        ("scipy.gamma(-1)", "parameters must be valid in scipy.stats"),
        ("scipy.describe([1])", "scipy.stats has no distribution 'describe'"),
        ("__import__('os').getcwd()", "unknown distribution"),
        pytest.param("(" * 5000, "expected text such as", id="deep nesting"),
    ],
)
def test_distribution_rejects_invalid_text(text, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        tw.Distribution.of(text)


class SampleSum(tw.Model):
    """Sums 20 samples. The label "rehab" counts as 1, and "home" as 0."""

    distribution: tw.Distribution = tw.Categorical({"rehab": 0.24, "home": 0.76})

    def process(self, env, run):
        draws = run.draws("value", self.distribution)
        run.state.samples = [next(draws) for _ in range(20)]

    def measure(self, run):
        return {"total": sum({"rehab": 1, "home": 0}.get(sample, sample) for sample in run.state.samples)}


@pytest.mark.parametrize(
    ("distribution", "expected_moments"),
    [
        (tw.TruncatedNormal(-10_000, 1), (1e-4, 1e-4)),  # the far tail is exponential
        (tw.TruncatedNormal(-5, 1, 0, 1e-9), (0.5e-9, 1e-9 / 12**0.5)),  # a narrow interval is uniform
    ],
)
def test_truncated_normal_matches_limit_distribution(distribution, expected_moments):
    samples = distribution.sample(np.random.default_rng(0), 40_000)

    assert distribution.moments == pytest.approx(expected_moments, rel=1e-6, abs=0)
    assert (samples.mean(), samples.std()) == pytest.approx(expected_moments, rel=0.03, abs=0)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (tw.TruncatedNormal(1, 2), tw.TruncatedNormal(1, 2, low=5, high=9)),
        (tw.Erlang(1, 3), tw.Erlang(5, 4)),
        (tw.Weibull(0.5, 3), tw.Weibull(4, 1)),
        (tw.Bernoulli(0.2), tw.Bernoulli(0.6)),
        (tw.Empirical({9: 1, 1: 1}), tw.Empirical({1: 1, 2: 5, 3: 1})),
        (tw.Categorical({"a": 1, "b": 1}), tw.Categorical({"a": 1, "b": 3})),
    ],
    ids=str,
)
def test_samples_are_comonotonic_when_parameters_differ(first, second):
    pairs = sorted(
        zip(first.sample(np.random.default_rng(0), 500), second.sample(np.random.default_rng(0), 500))
    )

    second_samples = [sample for _, sample in pairs]

    assert second_samples == sorted(second_samples)


def test_categorical_draws_labels_unchanged():
    distribution = tw.Categorical({1: 1, "1": 1, 2.5: 1, (1, 2): 1, None: 1, np.str_("a"): 1})

    samples = SampleSum(distribution=distribution).run().state.samples
    samples += distribution.sample(np.random.default_rng(0), 200).tolist()

    assert set(map(repr, samples)) == {"1", "'1'", "2.5", "(1, 2)", "None", "'a'"}


def test_duration_rejects_categorical_when_labels_are_not_numbers():
    with pytest.raises(tw.InputError, match="service must have numeric values"):
        Bank(service=tw.Categorical({"1": 1}))


def test_duration_accepts_categorical_when_labels_are_numbers():
    assert Bank(service=tw.Categorical({4: 1})).run().metrics == Bank(service=4).run().metrics


@pytest.mark.parametrize(
    ("distribution", "expected_mean"),
    [
        (tw.Categorical({"rehab": 0.24, "home": 0.76}), 0.24),
        (tw.TruncatedNormal(0, 1), (2 / np.pi) ** 0.5),
        (stats.Normal(mu=5, sigma=2), 5),
    ],
    ids=str,
)
def test_control_variate_is_deviation_of_total(distribution, expected_mean):
    run, (_, controls) = extract_layout(SampleSum(distribution=distribution).run)

    deviation = controls["value"][0]

    assert abs(deviation) == pytest.approx(abs(run.metrics["total"] - 20 * expected_mean))


class PowerDistribution:
    """The argument of `stats.make_distribution`. Its state does not appear in the variable's text."""

    __make_distribution_version__ = "1.16.0"
    support = (0, 1)

    def __init__(self, power):
        self.parameters = {}
        self.power = power

    def compute_density(self, x):
        return self.power * x ** (self.power - 1)

    def compute_quantile(self, p):
        return p ** (1 / self.power)

    pdf, icdf = compute_density, compute_quantile  # the names that scipy requires


def create_random_variables():
    normal, gamma = stats.Normal(mu=5, sigma=2), stats.make_distribution(stats.gamma)
    return [
        normal,
        stats.Normal(mu=6, sigma=2),
        gamma(a=2),
        2 * gamma(a=2) + 1,
        3 * normal + 1,
        stats.truncate(normal, lb=0),
        stats.Mixture([normal, gamma(a=2)], weights=[0.3, 0.7]),
        stats.Mixture([normal, gamma(a=2)], weights=[0.3 + 1e-12, 0.7 - 1e-12]),
        stats.Binomial(n=5, p=0.3),
        stats.make_distribution(PowerDistribution(1))(),
        stats.make_distribution(PowerDistribution(2))(),
    ]


def test_random_variable_samples_match_moments():
    for variable in create_random_variables():
        distribution = tw.Distribution.of(variable)

        samples = distribution.sample(np.random.default_rng(0), 20_000)

        assert (samples.mean(), samples.std()) == pytest.approx(distribution.moments, rel=0.03)


def test_random_variable_digests_are_distinct_and_independent_of_caches():
    variables = create_random_variables()
    for variable in variables:
        variable.mean()

    digests = list(map(compute_digest, variables))

    assert len(set(digests)) == len(variables)
    assert digests == list(map(compute_digest, create_random_variables()))


def test_random_variable_keeps_parameters_when_pickled():
    distribution = tw.Distribution.of(stats.Normal(mu=5, sigma=2))

    assert pickle.loads(pickle.dumps(distribution)).moments == (5, 2)


@pytest.mark.parametrize(
    ("mu", "sigma", "expected_message"), [([1, 2], 1, "must be scalars"), (1, -1, "must be valid")]
)
def test_distribution_rejects_invalid_random_variable(mu, sigma, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        tw.Distribution.of(stats.Normal(mu=mu, sigma=sigma))


def test_sweep_over_distributions_is_independent_of_jobs():
    grid = {"distribution": [*create_random_variables(), tw.Categorical({"rehab": 1, "home": 3})]}
    expected_runs = tw.sweep(SampleSum, grid, reps=2)

    runs = tw.sweep(SampleSum, grid, reps=2, jobs=2)

    assert runs.equals(expected_runs)


def test_digest_matches_store_format_1():
    distributions = [tw.Constant(1), tw.Uniform(1, 2), tw.Normal(1, 2), tw.Gamma(1, 2), tw.Empirical([2, 1])]

    assert compute_digest(distributions) == "acee974b5cf29212b47f"
