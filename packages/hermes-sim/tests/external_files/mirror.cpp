// Gives back, as signals, every field that the header has read.
#include "hermes_controller.hpp"

#define NUMBER(part, field) action.signals[#part "." #field] = static_cast<double>(part.field)

struct Mirror {
  explicit Mirror(const hermes::Context& given) : context(given) { std::printf("printed\n"); }

  hermes::Action act(const hermes::Observation& seen) {
    hermes::Action action;
    const auto &ego = seen.ego;
    const auto &driver = seen.driver;
    const auto &lane = seen.lane.value();
    const auto &last = seen.objects.back();
    NUMBER(seen, time_s), NUMBER(seen, age_s), NUMBER(context, cycle_s);
    NUMBER(ego, speed_mps), NUMBER(ego, accel_mps2), NUMBER(ego, yaw_rate_radps);
    NUMBER(ego, steer_rad), NUMBER(driver, accel_mps2), NUMBER(driver, steer_rad);
    NUMBER(driver, set_speed_mps), NUMBER(driver, longitudinal_engaged);
    NUMBER(driver, pedal_override), NUMBER(driver, steering_override);
    NUMBER(driver, lateral_engaged), NUMBER(lane, offset_m), NUMBER(lane, heading_rad);
    NUMBER(lane, curvature_per_m), NUMBER(lane, width_m), NUMBER(lane, left_edge_m);
    NUMBER(lane, right_edge_m), NUMBER(last, id), NUMBER(last, x_m), NUMBER(last, y_m);
    NUMBER(last, heading_rad), NUMBER(last, vx_mps), NUMBER(last, vy_mps), NUMBER(last, speed_mps);
    NUMBER(last, accel_mps2), NUMBER(last, length_m), NUMBER(last, width_m), NUMBER(last, height_m);
    NUMBER(last, gap_m), NUMBER(last, closing_mps), NUMBER(last, in_path);
    action.labels = {{"lane.left_marking", lane.left_marking},
                     {"lane.right_marking", lane.right_marking},
                     {"last.kind", last.kind},
                     {"seed", std::to_string(context.seed)},
                     {"text", context.parameters["text"].text()}};
    action.signals["number"] = context.parameters["number"].number();
    action.signals["delay_s"] = context.vehicle["brakes"]["delay_s"].number();
    action.accel_mps2 = -0.5 / context.parameters["divisor"].number_or(1);
    action.steer_rad = 0.001;
    return action;
  }

  hermes::Context context;
};

int main() { return hermes::serve<Mirror>(); }
