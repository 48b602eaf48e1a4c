from operations.spec import Spec
from operations.strategies import ALL, arrays, one_of

SPECS = [
    Spec(
        "np.concatenate((a, b, a), axis)",
        a=arrays(ALL, "m ..."),
        b=arrays(ALL, "n ..."),
        axis=one_of(0, -1, None),
    ),
    Spec("np.stack([a, b], {axis})", a=arrays(ALL, "..."), b=arrays(ALL, "..."), axis=one_of(0, -1, 1)),
    Spec("np.hstack((a, b))", a=arrays(ALL, "... m"), b=arrays(ALL, "... n")),
    Spec("np.vstack((a, b))", a=arrays(ALL, "m n"), b=arrays(ALL, "n")),
    Spec("np.column_stack((a, b))", a=arrays(ALL, "m n"), b=arrays(ALL, "m")),
]
