"""Named random streams, keyed by seed, replication and name, and never by a model's parameters."""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import lru_cache
from hashlib import shake_128
from itertools import chain, repeat
from operator import itemgetter, length_hint
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence
from numpy.typing import ArrayLike, NDArray

from .arrays import FloatArray
from .distributions import Distribution, Sample
from .errors import InputError
from .validation import validate_integer

INITIAL_BLOCK_SIZE = 256
MAX_BLOCK_SIZE = 8192

type _Block = tuple[Sample, Iterator[Any]]
"""An array of samples, and an iterator over those not yet consumed."""


log_draw_times = ContextVar("log_draw_times", default=False)
"""Whether a new run logs the time of every sample, which control variates need."""


class Draws(NamedTuple):
    """The samples that a run has consumed from one stream and distribution."""

    stream_name: str
    distribution: Distribution
    samples: Sample
    times: FloatArray
    """When the model first depended on each sample, or NaN if it never did."""


class RandomStreams:
    """The random number generators of one replication."""

    def __init__(self, seed: int, rep: int, env: object = None) -> None:
        self._seed, self._rep = seed, rep
        self.is_seed_exposed = False
        """Whether code has read `run.seed` or `run.rep`, from which it can derive numbers of its own."""
        self._logged_env = env if log_draw_times.get() else None
        self._time_providers: dict[str, Callable[[], ArrayLike]] = {}
        self._generators: dict[str, np.random.Generator] = {}
        self._samplers: dict[tuple[str, Distribution], _BufferedSampler] = {}

    def get_generator(self, name: str) -> np.random.Generator:
        """Return the generator of the stream `name`, creating it on first use."""
        if name not in self._generators:
            self._generators[name] = np.random.Generator(self._create_bit_generator(name))
        return self._generators[name]

    @property
    def key(self) -> tuple[int, int]:
        """The seed and the replication. Unlike `run.seed`, reading it does not count as a use of the seed."""
        return self._seed, self._rep

    def has_used_seed(self) -> bool:
        """Return whether the seed has been read, or any generator has been advanced or spawned from."""
        if self.is_seed_exposed:
            return True
        for name, generator in self._generators.items():
            bit_generator: Any = generator.bit_generator
            if bit_generator.seed_seq.has_children:
                return True
            if bit_generator.state != self._create_bit_generator(name).state:
                return True
        return False

    def _create_bit_generator(self, name: str) -> np.random.PCG64:
        seed_sequence: Any = StreamSeed(f"{self._seed} {self._rep} {name}")
        return np.random.PCG64(seed_sequence)

    def get_sample_iterator(self, name: str, distribution: Distribution) -> Iterator[Any]:
        """Return the infinite iterator over samples of `distribution` from the stream `name`."""
        sampler = self._samplers.get((name, distribution))
        if sampler is None:
            # A stream that gets a new distribution for every sample must not fill a block each time.
            block_size = 1 if name in self._generators else INITIAL_BLOCK_SIZE
            sampler = _BufferedSampler(distribution, self.get_generator(name), block_size)
            if self._logged_env is not None and name not in self._time_providers:
                sampler.log_times(self._logged_env)
            self._samplers[name, distribution] = sampler
        return sampler.samples

    def provide_draw_times(self, name: str, get_times: Callable[[], ArrayLike]) -> None:
        self._time_providers[name] = get_times

    def iterate_draws(self) -> Iterator[Draws]:
        """Yield the consumed samples of each stream and distribution. It requires `log_draw_times`."""
        for (name, distribution), sampler in self._samplers.items():
            samples = sampler.get_consumed_samples()
            if name not in self._time_providers or not len(samples):
                yield Draws(name, distribution, samples, np.array(sampler.times, dtype=float))
                continue
            times = np.asarray(self._time_providers[name](), dtype=float)
            if times.shape != samples.shape:
                raise InputError(
                    f"get_times must return one time for each of the {len(samples):,} samples of the stream "
                    f"{name!r}, got shape {times.shape}"
                )
            yield Draws(name, distribution, samples, times)


class StreamSeed(ISpawnableSeedSequence):
    """Seeds a generator with the hash of a key, in a quarter of the time of NumPy's `SeedSequence`."""

    def __init__(self, key: str) -> None:
        self._key = key
        self._child_count = 0

    def __repr__(self) -> str:
        return f"StreamSeed({self._key!r})"

    @property
    def has_children(self) -> bool:
        return self._child_count > 0

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> NDArray[Any]:
        return np.frombuffer(shake_128(self._key.encode()).digest(8 * n_words), dtype, n_words)

    def spawn(self, n_children: int) -> list[Self]:
        child_indices = range(self._child_count, self._child_count + n_children)
        self._child_count += n_children
        return [type(self)(f"{self._key}\0{index}") for index in child_indices]


class _BufferedSampler:
    """Draws samples in blocks, so that `next(samples)` usually runs no Python code."""

    def __init__(self, distribution: Distribution, rng: np.random.Generator, block_size: int) -> None:
        self._blocks: list[_Block] = []
        self.samples: Iterator[Any] = chain.from_iterable(
            _generate_blocks(self._blocks, distribution, rng, block_size)
        )
        self.times: list[float] = []

    def log_times(self, env: object) -> None:
        """Append `env.now` to `times` for every sample, again without running Python code."""
        appends = map(self.times.append, map(getattr, repeat(env), repeat("now"), strict=False))
        self.samples = map(itemgetter(0), zip(self.samples, appends, strict=False))

    def get_consumed_samples(self) -> Sample:
        consumed = [block[: len(block) - length_hint(remaining)] for block, remaining in self._blocks]
        return np.concatenate([np.empty(0), *consumed])


def _generate_blocks(
    blocks: list[_Block], distribution: Distribution, rng: np.random.Generator, block_size: int
) -> Iterator[Iterator[Any]]:
    while True:
        block = distribution.sample(rng, block_size)
        remaining = iter(block.tolist())
        blocks.append((block, remaining))
        yield remaining
        block_size = min(2 * block_size, MAX_BLOCK_SIZE)


def make_generator(seed: int | np.random.Generator) -> np.random.Generator:
    """Create a generator from an integer `seed`, or return `seed` if it is a generator."""
    if isinstance(seed, np.random.Generator):
        return seed
    return np.random.default_rng(validate_integer("seed", seed))


def derive_function_seed(seed: int, rep: int) -> int:
    """Derive the seed of a plain function: unique to `rep`, and 32 bits, as `np.random.seed` requires."""
    odd_stride = 0x9E3779B1
    return (_hash_study_seed(seed) + rep * odd_stride) % 2**32


@lru_cache
def _hash_study_seed(seed: int) -> int:
    return int(StreamSeed(str(seed)).generate_state(1)[0])
