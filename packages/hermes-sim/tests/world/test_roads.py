import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.optimize import brentq

from hermes_sim.formats.openscenario import parse_xml
from hermes_sim.formats.openscenario.opendrive import read_map
from hermes_sim.world.roads import Curve, Network

curvatures = st.integers(-1000, 1000).map(lambda n: n / 10_000)


@given(curvatures, curvatures, st.floats(1, 150), st.floats(0.01, 1))
def test_a_clothoid_matches_numerical_integration(k0, k1, length, share):
    curve = Curve()
    curve.add_clothoid(0, 1, 2, 0.3, length, k0, k1)
    s = length * share

    def heading(u):
        return 0.3 + k0 * u + (k1 - k0) * u * u / (2 * length)

    x, y, h, *_ = curve.close().at(s)
    assert x == pytest.approx(1 + quad(lambda u: math.cos(heading(u)), 0, s)[0], abs=1e-4)
    assert y == pytest.approx(2 + quad(lambda u: math.sin(heading(u)), 0, s)[0], abs=1e-4)
    assert h == pytest.approx(heading(s))


@given(st.floats(-20, 220), st.floats(-8, 8))
def test_projection_undoes_an_offset(s, t):
    curve = Curve()
    end = curve.add_clothoid(0, 0, 0, 0, 100, 0, 0.02)
    curve.add_clothoid(100, *end[:3], 100, 0.02, -0.01)
    x, y, _, cos, sin, _ = curve.close().at(s)
    assert curve.project(x - sin * t, y + cos * t)[:2] == pytest.approx((s, t), abs=1e-4)


LANE = '<lane id="{}" type="driving">{}<width sOffset="0" a="{}" b="{}" c="0" d="0"/></lane>'


def road(shape="<line/>", length=100, lanes=None):
    lanes = lanes or f'<laneSection s="0"><right>{LANE.format(-1, "", 3, 0)}</right></laneSection>'
    xml = f"""<OpenDRIVE><road id="7" length="{length}" junction="-1"><planView>
      <geometry s="0" x="0" y="0" hdg="0" length="{length}">{shape}</geometry>
      </planView><lanes>{lanes}</lanes></road></OpenDRIVE>"""
    found = read_map(parse_xml(xml.encode(), "road.xodr"))
    return found.refusals or Network(found.roads).road("7")


def arc_length(u):
    return quad(lambda x: math.hypot(1, 0.004 * x), 0, u)[0]


@pytest.mark.parametrize(
    "shape",
    [
        '<paramPoly3 aU="0" bU="100" cU="0" dU="0" bV="0" cV="20" dV="0" pRange="normalized"/>',
        '<paramPoly3 bU="{b}" cV="{c}" pRange="arcLength"/>',
        '<poly3 a="0" b="0" c="0.002" d="0"/>',
    ],
)
def test_cubics_are_walked_by_arc_length(shape):
    length = arc_length(100)
    curve = road(shape.format(b=100 / length, c=20 / length**2), length).curve
    u = brentq(lambda u: arc_length(u) - 60, 0, 100)
    assert curve.at(60)[:3] == pytest.approx((u, 0.002 * u * u, math.atan(0.004 * u)), abs=2e-3)


def test_sections_widths_and_offsets():
    first = LANE.format(-1, '<link><successor id="-2"/></link>', 3, 0)
    second = LANE.format(-1, "", 0, 0.06) + LANE.format(-2, "", 3, 0)
    widening = road(
        lanes=f"""<laneOffset s="0" a="1" b="0" c="0" d="0"/><laneOffset s="50" a="1" b="0.06"/>
        <laneSection s="0"><right>{first}</right></laneSection>
        <laneSection s="50"><right>{second}</right></laneSection>"""
    )
    assert widening.centre(-1, 20) == 1 - 1.5
    assert widening.centre(-1, 100) == pytest.approx(4 - 1.5)
    assert widening.carry_lane(-1, 20, 80) == -2
    assert widening.centre(-2, 80) == pytest.approx(-0.5)


def test_an_unknown_geometry_is_refused_by_name_and_line():
    (refusal,) = road("<nurbs/>")
    assert (refusal.problem.field, refusal.problem.line) == ("nurbs", 2)
