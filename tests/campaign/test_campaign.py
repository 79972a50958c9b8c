import sys

import pytest

from tests.commands import ended, started


@pytest.mark.slow
def test_a_few_rounds_of_the_campaign():
    with started([sys.executable, "-m", "tests.campaign", "--rounds", 6]) as play:
        done = ended(play, patience=600)
    assert done.status == 0 and "6 of 6 rounds passed" in done.out, done.out + done.err
