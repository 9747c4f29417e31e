/* The car of docs/driving-models.md as an FMU, with drag and three faults to switch on. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "either_fmi.h"

enum {
  V0, MAX_DECEL, FADE, DRAG, ROLLS_BACK, CRASH_AT, ACCEL, STEER, MU, GRADIENT, REVERSE,
  SPEED, YAW_RATE, SIDEWAYS
};
static const double G = 9.80665, DELAY_S = 0.1, JERK = 40, MAX_ACCEL = 4, WHEELBASE = 2.7;
static double waiting[4096], accel;
static long cycle;

static double clip(double value, double low, double high) { return fmin(fmax(value, low), high); }

static void begin(void) {
  cycle = 0, accel = 0;
  values[MAX_DECEL] = 9, values[MU] = 1;
}

static void initialise(void) { values[SPEED] = values[V0]; }

static void advance(double time, double step) {
  if (values[CRASH_AT] && time >= values[CRASH_AT]) _exit(9);
  const double sign = values[REVERSE] ? -1 : 1, before = sign * values[SPEED];
  const double pressing = G / hypot(1, values[GRADIENT]), grip = values[MU] * pressing;
  const double downhill = -values[GRADIENT] * pressing;
  const double brakes = values[MAX_DECEL] - values[FADE] * before;
  const long lag = lround(DELAY_S / step);
  waiting[cycle % 4096] = values[ACCEL];
  const double demand = cycle < lag ? 0 : waiting[(cycle - lag) % 4096];
  const double target = clip(demand, downhill - fmin(brakes, grip), downhill + fmin(MAX_ACCEL, grip));
  const double ramp_s = fmin(fabs(target - accel) / JERK, step);
  const double next = accel + copysign(JERK * ramp_s, target - accel);
  const double mean = next - 0.5 * (next - accel) * ramp_s / step;
  double after = before + (mean - values[DRAG] * before * before) * step;
  if (!values[ROLLS_BACK]) after = fmax(after, 0);
  const double used = mean - downhill;
  const double spare = sqrt(fmax(grip * grip - used * used, 0.01 * grip * grip)) / (before * before);
  values[SPEED] = sign * after;
  values[YAW_RATE] = values[SPEED] * clip(tan(values[STEER]) / WHEELBASE, -spare, spare);
  values[SIDEWAYS] = 1.2 * values[YAW_RATE];
  accel = next, cycle++;
}
