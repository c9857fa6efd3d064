from histree.engine.learners.exact.dissent import Dissent
from histree.engine.learners.exact.ints import NONE


def test_a_slip_may_fall_on_an_edge_that_no_step_was_counted_on():
    dissent = Dissent()
    for _ in range(500):
        dissent.count(NONE)
    dissent.object(7)
    assert (dissent.slips, dissent.is_rare()) == (1, True)
