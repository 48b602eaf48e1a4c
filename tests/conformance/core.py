"""The workloads that must compile whole, and by whose speed the compiler is judged first."""

CORE_WORKLOADS = (
    "checksums",
    "cholesky_solve",
    "column_mixing",
    "escape_time",
    "gauss_seidel",
    "gray_scott",
    "heat3d",
    "iir_filter",
    "lu_pivoted",
    "nbody_leapfrog",
    "pairwise_distances",
    "shortest_paths",
)
