"""The conditions and the twin that a test gets where its protocol file states none."""

from __future__ import annotations

from attrs import evolve

from hermes_adas.protocols.conditions import Start, Tolerance, Validity
from hermes_adas.protocols.model import Procedure, Protocol, Twin
from hermes_sim.scenario import Diversion

_BRAKING, _ASSIST, _LANE = "general braking", "general assist", "general lane"
_EMPTY_ROAD = "empty road"

_ON_ROAD = Tolerance(measure="off_road_m", at_most=0)
_AT_SPEED = (
    Tolerance(measure="slowing_percent", at_most=10, until="start"),
    Tolerance(measure="needless_decel_mps2", at_most=5),
)
# Each figure is as loose as any shipped standard's.
_VALIDITY = {
    _BRAKING: Validity(
        begins=Start(ttc_s=5, before_target_brakes_s=0, any_actor=True),
        tolerances=(
            Tolerance(measure="speed_error_kph", at_most=2, until="reaction"),
            Tolerance(measure="overspeed_kph", at_most=2),
            Tolerance(measure="path_error_m", at_most=0.3),
            _ON_ROAD,
        ),
    ),
    _ASSIST: Validity(begins=Start(at_hazard=True), tolerances=(*_AT_SPEED, _ON_ROAD)),
    # Here leaving the road is what the criteria measure.
    _LANE: Validity(begins=Start(at_hazard=True), tolerances=_AT_SPEED),
}
# No other twin is sure to be harmless in a scenario that Hermes has never seen.
_TWINS = {_EMPTY_ROAD: Twin(title="nobody else on the road", target=Diversion(absent=True))}

_ASSIST_MEASURES = {
    "final_gap_m",
    "following_shortfall_m",
    "cut_in_contacts",
    "preventable_contacts",
    "top_speed_kph",
    "needless_decel_mps2",
}
_FALSE_ACTIVATION_MEASURES = {"added_decel_g", "any_demand_mps2"}


def with_general_conditions(protocol: Protocol) -> Protocol:
    """They are written into the protocol, so that a bundle stores what it was really held to."""
    tests = tuple(_completed(protocol, test) for test in protocol.tests)
    validity = {n: v for n, v in _VALIDITY.items() if any(n == t.validity for t in tests)}
    twins = {n: twin for n, twin in _TWINS.items() if any(n in (t.twins or ()) for t in tests)}
    return evolve(
        protocol, tests=tests, validity=validity | protocol.validity, twins=twins | protocol.twins
    )


def needs_twins(protocol: Protocol, test: Procedure) -> bool:
    """Whether it is a test of emergency braking that has a threat."""
    harmless = _measures(protocol, test) <= _FALSE_ACTIVATION_MEASURES
    name = test.validity or _general_validity(protocol, test)
    return not harmless and not (_VALIDITY | protocol.validity)[name].begins.at_hazard


def _completed(protocol: Protocol, test: Procedure) -> Procedure:
    if test.twins is None and needs_twins(protocol, test):
        test = evolve(test, twins=(_EMPTY_ROAD,))
    return evolve(test, validity=test.validity or _general_validity(protocol, test))


def _measures(protocol: Protocol, test: Procedure) -> set[str]:
    return {protocol.criteria[name].measure for names in test.bands.values() for name in names}


def _general_validity(protocol: Protocol, test: Procedure) -> str:
    measures = _measures(protocol, test)
    if "edge_distance_m" in measures:
        return _LANE
    return _ASSIST if measures & _ASSIST_MEASURES or protocol.reference_config else _BRAKING
