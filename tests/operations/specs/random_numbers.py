import numpy as np

from operations.spec import Spec, each
from operations.strategies import FLOAT, INTEGER, arrays, between, booleans, integers, one_of, operands

# Each call gets a copy, whose state afterwards is compared too.
generator = np.random.default_rng(0)
legacy = np.random.RandomState(0)
either = one_of(generator, legacy)
sizes = one_of(5, None, (2, 5), (), 0, -1, [1, 5])
positive = operands(FLOAT, one_of((5,), (1,), ()), values=between(0.1, 0.9))

SPECS = [
    Spec(
        "g.{f}(size, {dtype})",
        f=each("random standard_normal standard_exponential"),
        g=generator,
        size=sizes,
        dtype=one_of("np.float32", "float"),
    ),
    Spec(
        "g.{f}(size)",
        f=each("random random_sample standard_normal standard_exponential"),
        g=legacy,
        size=sizes,
    ),
    Spec("g.standard_cauchy(size)", g=either, size=sizes),
    Spec("g.{f}(), g.{f}(m, 3)", f=each("rand randn"), g=legacy, m=integers(-1, 6)),
    Spec(
        "g.integers(low, 9, size, {dtype}, end)",
        g=generator,
        low=integers(-1, 9),
        size=sizes,
        dtype=one_of("np.int64", "int", "'u1'"),
        end=booleans(),
    ),
    Spec(
        "g.randint(high, dtype={dtype})",
        g=legacy,
        high=operands(INTEGER, values=between(1, 9)),
        dtype=one_of("int", "np.int32"),
    ),
    Spec(
        "g.{f}(a, size=size)",
        f=each("exponential rayleigh pareto power weibull chisquare standard_t geometric poisson"),
        g=either,
        a=positive,
        size=sizes,
    ),
    Spec(
        "g.{f}(a, a + b, size)",
        f=each("uniform normal laplace logistic gumbel lognormal gamma beta vonmises wald"),
        g=either,
        a=positive,
        b=positive,
        size=sizes,
    ),
    Spec(
        "g.{f}(n, p, size)",
        f=each("binomial negative_binomial"),
        g=either,
        n=one_of(7, [1, 2, 3, 4, 5]),
        p=positive,
        size=sizes,
    ),
    Spec("g.dirichlet([1, 2.5], size), g.multinomial(9, [0.5, 0.25, 0.25], size)", g=either, size=sizes),
    Spec("g.multivariate_normal([1, 2], np.eye(2), size)", g=either, size=sizes),
    Spec(
        "g.choice(a, size, replace)",
        g=either,
        a=integers(0, 12) | arrays(rank=1),
        size=sizes,
        replace=booleans(),
    ),
    Spec("g.choice(a, size, p=[0.5, 0.25, 0.25])", g=either, a=one_of(3, [1.5, 2, 3]), size=sizes),
    Spec("g.permutation(a)", g=either, a=integers(0, 9) | arrays(rank=(1, 3))),
    Spec("g.shuffle(a[1:])", g=either, a=arrays(rank=(1, 3))).refusing("writeable"),
    Spec(
        "np.random.seed(n); np.random.rand(n), np.random.normal(), np.random.randint(5, size=2)",
        n=integers(-1, 9),
    ),
]
