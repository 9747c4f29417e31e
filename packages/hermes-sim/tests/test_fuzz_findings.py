"""Inputs with which fuzzing once broke a reader."""

import pytest

from hermes_sim.openscenario import parse_xml
from hermes_sim.openscenario.opendrive import read_roads

ROAD = """<OpenDRIVE><road id="0" length="10">
<planView><geometry s="0" x="0" y="0" hdg="0" length="{length}">{shape}</geometry></planView>
<lanes><laneSection s="0"><right><lane id="{lane}"><width a="3"/></lane></right></laneSection>
</lanes></road></OpenDRIVE>"""


def read(length=10, shape="<line/>", lane=-1):
    text = ROAD.format(length=length, shape=shape, lane=lane)
    return read_roads(parse_xml(text.encode(), "roads.xodr"))


def test_a_section_whose_only_lane_is_the_centre_is_refused():
    (refusal,) = read(lane=0)[2]
    assert "no lane beside the centre line" in str(refusal)


@pytest.mark.parametrize("length", [1e-320, 10])
def test_a_cubic_is_measured_however_short_it_is(length):
    (road,) = read(length, '<poly3 a="0" b="0.75"/>')[0].roads
    assert road.geometry[0].u[1] == pytest.approx(0.8 * length)  # The triangle of 3, 4 and 5.
