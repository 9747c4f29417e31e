# An illustrative van. Lengths are from the rear axle; the sensor's are from the front bumper.
kind: hermes.vehicle
schema_version: 1
name: van
box: {length_m: 5.3, width_m: 2.0, height_m: 2.0, center_x_m: 1.65}
wheelbase_m: 3.3
friction: 0.9
max_accel_mps2: 2.5
brakes: {delay_s: 200 ms, jerk_mps3: 25, max_decel_mps2: 8}
steering: {max_angle_rad: 35 deg, max_rate_radps: 40 deg/s}
sensor: {range_m: 150, field_of_view_rad: 120 deg, x_m: -1.5, z_m: 1.7, latency_s: 60 ms}
