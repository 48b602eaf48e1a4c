import pytest

import random_breaks


@pytest.mark.parametrize("seed", range(40))
def test_breaks_keep_the_order_of_everything(seed):
    random_breaks.compare(seed)
