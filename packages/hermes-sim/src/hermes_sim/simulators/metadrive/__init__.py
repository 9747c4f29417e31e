"""MetaDrive's vehicle physics and its IDM. Importing this package imports nothing of MetaDrive."""

from hermes_sim.simulators.metadrive.adapter import MetaDrive
from hermes_sim.simulators.metadrive.installation import doctor_checks
from hermes_sim.simulators.metadrive.policy import MetaDriveIdm

__all__ = ["MetaDrive", "MetaDriveIdm", "doctor_checks"]
