import pytest

import random_objects
import random_programs


@pytest.mark.parametrize("seed", range(150))
def test_random_program_matches_numpy(seed):
    random_programs.check_seed(seed)


# The program of seed 19 is refused: one of its variables takes more than 16 types.
@pytest.mark.parametrize("seed", [seed for seed in range(25) if seed != 19])
def test_random_program_of_objects_matches_cpython(seed):
    random_objects.check_seed(seed)
