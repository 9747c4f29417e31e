// The controller of ../my_policy.py, in C++. Build it and try it with:
//
//   c++ -std=c++17 -O2 -o brake_on_ttc policies/cpp/brake_on_ttc.cpp
//   hermes run --scenario scenarios/sim/braking_lead.yaml --policy exec:./brake_on_ttc

#include "hermes_controller.hpp"

// Warns, then brakes to a stop, as the time to collision falls.
class BrakeOnTtc {
 public:
  explicit BrakeOnTtc(const hermes::Context& context)
      : brake_ttc_s_(context.parameters["brake_ttc_s"].number_or(2.0)) {}

  hermes::Action act(const hermes::Observation& observation) {
    const double ttc_s = observation.lead ? observation.lead->ttc_s() : hermes::kNever;
    if (!braking_ && ttc_s < brake_ttc_s_) {
      braking_ = true;
      std::cerr << "braking at " << observation.time_s << " s\n";  // Kept beside the bundle.
    }
    hermes::Action action;
    if (braking_) {
      action.accel_mps2 = -8.0;
      action.warning = 2;
    } else if (ttc_s < brake_ttc_s_ + 1.0) {
      action.warning = 1;
    }
    return action;
  }

 private:
  double brake_ttc_s_;
  bool braking_ = false;
};

int main() { return hermes::serve<BrakeOnTtc>(); }
