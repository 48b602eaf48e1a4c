import pytest

import random_objects
import random_programs


@pytest.mark.parametrize("seed", range(150))
def test_random_program_matches_numpy(seed):
    random_programs.check_seed(seed)


@pytest.mark.parametrize("seed", range(25))
def test_random_program_of_objects_matches_cpython(seed):
    random_objects.check_seed(seed)
