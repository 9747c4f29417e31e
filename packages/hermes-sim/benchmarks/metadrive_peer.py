"""Print bare MetaDrive's simulated seconds per CPU second: two cars, no lidar, 0.02 s a step."""

import logging
import time

from metadrive import MetaDriveEnv
from metadrive.component.vehicle.vehicle_type import StaticDefaultVehicle
from metadrive.engine.base_engine import BaseEngine
from metadrive.obs.observation_base import DummyObservation

STEP_S = 0.02
STEPS = 500
EPISODES = 4
SPEED_MPS = 50 / 3.6
COAST = (0.0, 1e-9)


def episode_cpu_s(env: MetaDriveEnv) -> float:
    """Only the steps are timed."""
    env.reset(seed=0)
    x, y = env.agent.position
    lead = env.engine.spawn_object(
        StaticDefaultVehicle,
        vehicle_config=env.config["vehicle_config"],
        position=(x + 30, y),
        heading=0.0,
    )
    lead.before_step(COAST)
    start = time.process_time()
    for _ in range(STEPS):
        terminated = env.step(COAST)[2]
    spent = time.process_time() - start
    driven_m = env.agent.position[0] - x
    if terminated or driven_m < 0.9 * SPEED_MPS * STEP_S * STEPS:
        raise SystemExit(f"the episode went wrong after {driven_m:.0f} m")
    env.engine.clear_objects([lead.id])
    return spent


def main() -> None:
    BaseEngine.try_pull_asset = staticmethod(lambda: None)  # It would download 3D models.
    env = MetaDriveEnv(
        {
            "map": "SSSS",
            "traffic_density": 0,
            "random_spawn_lane_index": False,
            "agent_observation": DummyObservation,
            "physics_world_step_size": STEP_S,
            "decision_repeat": 1,
            "log_level": logging.ERROR,
            "vehicle_config": {
                "vehicle_model": "static_default",
                "spawn_velocity": [SPEED_MPS, 0],
                "spawn_velocity_car_frame": True,
            },
        }
    )
    try:
        spent = sum(episode_cpu_s(env) for _ in range(EPISODES))
    finally:
        env.close()
    print(f"{EPISODES * STEPS * STEP_S / spent:.2f}")


if __name__ == "__main__":
    main()
