/* The twin of policies/my_policy.py, on OSI's SensorView (-DVIEW) or SensorData.
   It reads protobuf's wire format itself, by the standard's field numbers. */
#include <math.h>

#include "either_fmi.h"

enum { LOW, HIGH, SIZE, ACCEL, BRAKING, WARNING, TTC };
typedef struct { const unsigned char *at, *end; uint64_t bits; } Part;

static uint64_t varint(Part* p) {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    value |= (uint64_t)(*p->at & 127) << shift;
    if (*p->at++ < 128) return value;
  }
}

static Part nth(Part p, unsigned number, int skip) {
  while (p.at < p.end) {
    const uint64_t tag = varint(&p);
    Part found = {p.at, p.at, 0};
    if (tag % 8 == 1) memcpy(&found.bits, p.at, 8), p.at += 8;
    else found.bits = varint(&p);
    if (tag % 8 == 2) found.at = p.at, found.end = p.at += found.bits;
    if (tag / 8 == number && !skip--) return found;
  }
  return (Part){0};
}

static Part get(Part p, unsigned number) { return nth(p, number, 0); }

static double real(Part base, unsigned vector, unsigned axis) {
  const Part part = get(get(base, vector), axis);
  double value;
  return memcpy(&value, &part.bits, 8), value;
}

enum { DIMENSION = 1, POSITION, ORIENTATION, VELOCITY, X = 1, Y, YAW, LENGTH = 1, WIDTH };

/* From the middle of the front bumper, on a straight course. */
static double ttc(Part host, Part base, double x, double y, double yaw, double closing) {
  const double length = real(base, DIMENSION, LENGTH), width = real(base, DIMENSION, WIDTH);
  const double along = (length * fabs(cos(yaw)) + width * fabs(sin(yaw))) / 2;
  const double across = (length * fabs(sin(yaw)) + width * fabs(cos(yaw))) / 2;
  const int in_path = x > -along && fabs(y) < across + real(host, DIMENSION, WIDTH) / 2;
  return in_path && closing > 1e-3 ? fmax(x - along, 0) / closing : 1000;
}

static double least_ttc(Part message) {
  double least = 1000;
  Part each;
#ifdef VIEW
  const Part truth = get(message, 7);
  const uint64_t own = get(get(message, 8), 1).bits;
  Part host = {0};
  for (int n = 0; (each = nth(truth, 5, n)).at; n++)
    if (get(get(each, 1), 1).bits == own) host = get(each, 2);
  const double yaw = real(host, ORIENTATION, YAW), c = cos(yaw), s = sin(yaw);
  for (int n = 0; (each = nth(truth, 5, n)).at; n++) {
    const Part base = get(each, 2);
#define APART(vector, axis) (real(base, vector, axis) - real(host, vector, axis))
    const double x = c * APART(POSITION, X) + s * APART(POSITION, Y);
    const double y = c * APART(POSITION, Y) - s * APART(POSITION, X);
    const double closing = -c * APART(VELOCITY, X) - s * APART(VELOCITY, Y);
    const double ahead = x - real(host, DIMENSION, LENGTH) / 2;
    if (base.at != host.at)
      least = fmin(least, ttc(host, base, ahead, y, APART(ORIENTATION, YAW), closing));
  }
#else
  for (int n = 0; (each = nth(message, 13, n)).at; n++) {
    const Part base = get(each, 2);
    least = fmin(least, ttc(get(message, 3), base, real(base, POSITION, X), real(base, POSITION, Y),
                            real(base, ORIENTATION, YAW), -real(base, VELOCITY, X)));
  }
#endif
  return least;
}

static void begin(void) {}
static void initialise(void) {}

static void advance(double time, double step) {
  const uint64_t address = (uint64_t)(uint32_t)(int32_t)values[HIGH] << 32 | (uint32_t)(int32_t)values[LOW];
  const unsigned char* data = FMI == 2 ? (const unsigned char*)address : binary;
  values[TTC] = least_ttc((Part){data, data + (FMI == 2 ? (size_t)values[SIZE] : binary_size)});
  values[BRAKING] = values[BRAKING] || values[TTC] < 2;
  values[ACCEL] = -8;
  values[WARNING] = values[BRAKING] ? 2 : values[TTC] < 3;
}
