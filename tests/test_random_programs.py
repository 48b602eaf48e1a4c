import pytest

import random_loops
import random_objects
import random_programs
from harness import check_with, define


@pytest.mark.parametrize("seed", range(150))
def test_random_program_matches_numpy(seed):
    random_programs.check_seed(seed)


@pytest.mark.parametrize("seed", range(25))
def test_random_program_of_objects_matches_cpython(seed):
    random_objects.check_seed(seed)


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("kind", [random_loops.Loops, random_loops.Rows])
def test_random_loops_over_large_arrays_match_numpy(kind, seed):
    program = kind(seed)
    check_with(define(program.source()), program.arguments(), exact=True)
