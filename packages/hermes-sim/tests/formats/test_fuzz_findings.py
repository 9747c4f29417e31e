"""Inputs with which fuzzing once broke a reader."""

import pytest
from lab import scenario

from hermes_sim.evaluation.inspection import describe
from hermes_sim.formats.openscenario import parse_xml
from hermes_sim.formats.openscenario.opendrive import read_map

ROAD = """<OpenDRIVE><road id="0" length="10">
<planView><geometry s="0" x="0" y="0" hdg="0" length="{length}">{shape}</geometry></planView>
<lanes><laneSection s="0"><right><lane id="{lane}"><width a="3"/></lane></right></laneSection>
</lanes></road></OpenDRIVE>"""


def read(length=10, shape="<line/>", lane=-1):
    text = ROAD.format(length=length, shape=shape, lane=lane)
    return read_map(parse_xml(text.encode(), "roads.xodr"))


def test_a_section_whose_only_lane_is_the_centre_is_refused():
    (refusal,) = read(lane=0).refusals
    assert "no lane beside the centre line" in str(refusal)


@pytest.mark.parametrize("length", [1e-320, 10])
def test_a_cubic_is_measured_however_short_it_is(length):
    (road,) = read(length, '<poly3 a="0" b="0.75"/>').roads.roads
    assert road.geometry[0].u[1] == pytest.approx(0.8 * length)  # The triangle of 3, 4 and 5.


@pytest.mark.parametrize("time_s", ["0", "1.0e-320"])
def test_a_trajectory_that_takes_no_time_is_a_jump(time_s):
    vertices = ", ".join(
        f"{{position: {{type: world, x_m: {x}, y_m: 0}}, time_s: {time}}}"
        for x, time in [(50, 0), (80, time_s)]
    )
    line = f"{{type: polyline, vertices: [{vertices}]}}"
    jumping = scenario(f"""
    actors: {{ego: {{speed_mps: 0}}, car: {{gap_m: 9}}}}
    init: [{{type: trajectory, actor: car, timing: absolute, trajectory: {line}}}]
    """)
    _, car = describe(jumping).actors
    assert (car["x_m"], car["speed_mps"]) == (80, 0)
