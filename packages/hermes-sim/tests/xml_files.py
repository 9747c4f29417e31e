"""Small OpenSCENARIO and OpenDRIVE files, written out in pieces."""

from hermes_sim import load_scenario

WIDTH = '<width sOffset="0" a="4" b="0" c="0" d="0"/>'


def tag(element, /, *children, **attributes):
    written = "".join(f' {name.rstrip("_")}="{value}"' for name, value in attributes.items())
    return f"<{element}{written}>{''.join(children)}</{element}>"


def nest(path, *children, **attributes):
    """`A/B` is a B inside an A. The attributes and children are the B's."""
    *outer, last = path.split("/")
    text = tag(last, *children, **attributes)
    for name in reversed(outer):
        text = tag(name, text)
    return text


def lanes(inside=WIDTH, right=("driving", "driving"), left=("driving",)):
    def side(name, uses, sign):
        return tag(name, *(tag("lane", inside, id=sign * n, type=u) for n, u in enumerate(uses, 1)))

    return nest("lanes/laneSection", side("left", left, 1), side("right", right, -1), s=0)


def road(*more, id=1, length=500, at=(0, 0, 0), shape="<line/>", across=None, junction=-1):
    """Unless told otherwise it runs along x, with lanes of 4 m at y = 2, -2 and -6."""
    start = dict(zip(("x", "y", "hdg"), at, strict=True))
    plan = nest("planView/geometry", shape, s=0, length=length, **start)
    return tag("road", plan, across or lanes(), *more, id=id, length=length, junction=junction)


def entity(name, *more, kind="Vehicle", z=0.75):
    """A box of 4 by 2 by 1.5 m, whose bumpers are 3 m ahead and 1 m behind."""
    size = tag("Center", x=1, y=0, z=z) + tag("Dimensions", length=4, width=2, height=1.5)
    if kind != "Vehicle":
        return tag("ScenarioObject", tag(kind, tag("BoundingBox", size), name="o"), name=name)
    limits = tag("Performance", maxSpeed=60, maxAcceleration=5, maxDeceleration=5)
    car = tag(kind, tag("BoundingBox", size), limits, *more, name="c", vehicleCategory="car")
    return tag("ScenarioObject", car, name=name)


def in_lane(s, lane=-1, *more, road=1):
    return nest("Position/LanePosition", *more, roadId=road, laneId=lane, s=s)


def at_point(x, y, **more):
    return nest("Position/WorldPosition", x=x, y=y, **more)


def private(path, *children, **attributes):
    return nest(f"PrivateAction/{path}", *children, **attributes)


def speed(value, shape="step", dimension="time", over=0, **more):
    how = {"dynamicsShape": shape, "dynamicsDimension": dimension, "value": over, **more}
    target = nest("SpeedActionTarget/AbsoluteTargetSpeed", value=value)
    return private("LongitudinalAction/SpeedAction", tag("SpeedActionDynamics", **how), target)


def start(name, position, speed_mps=None, *more):
    moving = "" if speed_mps is None else speed(speed_mps)
    return tag("Private", private("TeleportAction", position), moving, *more, entityRef=name)


def follow(shape, *, timed=False, closed=False):
    timing = tag("Timing", domainAbsoluteRelative="absolute") if timed else "<None/>"
    line = tag("Trajectory", tag("Shape", shape), name="t", closed=str(closed).lower())
    return private("RoutingAction/FollowTrajectoryAction", line, tag("TimeReference", timing))


def route(*positions, closed=False, strategy="shortest"):
    waypoints = (tag("Waypoint", each, routeStrategy=strategy) for each in positions)
    return tag("Route", *waypoints, name="r", closed=str(closed).lower())


def by_value(condition, name="c", edge="none", delay=0, **attributes):
    body = nest(f"ByValueCondition/{condition}", **attributes)
    return tag("Condition", body, name=name, conditionEdge=edge, delay=delay)


def by_entity(name, condition, *children, **attributes):
    who = nest("TriggeringEntities/EntityRef", entityRef=name)
    what = nest(f"EntityCondition/{condition}", *children, **attributes)
    return tag("Condition", tag("ByEntityCondition", who, what), conditionEdge="none")


def after(time_s):
    return by_value("SimulationTimeCondition", rule="greaterOrEqual", value=time_s)


def trigger(kind, *conditions):
    return nest(f"{kind}Trigger/ConditionGroup", *conditions) if conditions else ""


def act(actor, action, *when, name="event", around=""):
    """An act of one event. `around` holds the act's own triggers."""
    event = tag(
        "Event", tag("Action", action, name=f"{name} action"), trigger("Start", *when), name=name
    )
    actors = nest("Actors/EntityRef", entityRef=actor)
    return tag(
        "Act", tag("ManeuverGroup", actors, tag("Maneuver", event)), around, name=f"{name} act"
    )


EGO = start("Ego", in_lane(20), 10)


def write(folder, init=EGO, *acts, others=("Other",), roads=None, end=10, **more):
    """`more` has the `header`'s attributes, the `signals`, the `stop` groups and the `map` name."""
    (folder / "map.xodr").write_text(tag("OpenDRIVE", roads or road()))
    given = [each if "<" in each else entity(each) for each in others]
    own = [] if any('name="Ego"' in each for each in given) else [entity("Ego")]
    stop = tag(
        "StopTrigger", tag("ConditionGroup", after(end)) if end else "", more.get("stop", "")
    )
    text = tag(
        "OpenSCENARIO",
        tag("FileHeader", **{"revMajor": 1, "revMinor": 3, **more.get("header", {})}),
        tag(
            "RoadNetwork",
            tag("LogicFile", filepath=more.get("map", "map.xodr")),
            tag("TrafficSignals", more.get("signals", "")),
        ),
        tag("Entities", *own, *given),
        tag("Storyboard", nest("Init/Actions", init), tag("Story", *acts, name="story"), stop),
    )
    (folder / "test.xosc").write_text(text.replace("><", ">\n<"))
    return folder / "test.xosc"


def load(folder, *args, **keywords):
    return load_scenario(write(folder, *args, **keywords))
