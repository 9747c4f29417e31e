/* An FMI 3 unit that gives its inputs back, and fails on request at 0.1 s. See probe.xml. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fmi3Functions.h"

enum { FAULT, NUMBER, SMALL, TEXT, ACCEL, CLOCK, FIRST_NUMBER, COUNT, ECHO = 100 };
static double values[COUNT];
static char text[64];

fmi3Instance fmi3InstantiateCoSimulation(
    fmi3String name, fmi3String token, fmi3String resources, fmi3Boolean visible,
    fmi3Boolean logging, fmi3Boolean events, fmi3Boolean early,
    const fmi3ValueReference required[], size_t count, fmi3InstanceEnvironment environment,
    fmi3LogMessageCallback log, fmi3IntermediateUpdateCallback update) {
  printf("printed by the FMU\n");
  return values;
}

fmi3Status fmi3ExitInitializationMode(fmi3Instance instance) {
  values[FIRST_NUMBER] = values[NUMBER];
  return fmi3OK;
}

#define ACCESSORS(Type)                                                                    \
  fmi3Status fmi3Set##Type(fmi3Instance instance, const fmi3ValueReference at[], size_t n, \
                           const fmi3##Type given[], size_t m) {                           \
    values[at[0]] = given[0];                                                              \
    return fmi3OK;                                                                         \
  }                                                                                        \
  fmi3Status fmi3Get##Type(fmi3Instance instance, const fmi3ValueReference at[], size_t n, \
                           fmi3##Type taken[], size_t m) {                                 \
    taken[0] = values[at[0] % ECHO];                                                       \
    return fmi3OK;                                                                         \
  }
ACCESSORS(Float64)
ACCESSORS(Int32)
ACCESSORS(UInt8)

fmi3Status fmi3SetString(fmi3Instance instance, const fmi3ValueReference at[], size_t n,
                         const fmi3String given[], size_t m) {
  snprintf(text, sizeof text, "%s", given[0]);
  return fmi3OK;
}

fmi3Status fmi3GetString(fmi3Instance instance, const fmi3ValueReference at[], size_t n,
                         fmi3String taken[], size_t m) {
  taken[0] = text;
  return fmi3OK;
}

fmi3Status fmi3DoStep(fmi3Instance instance, fmi3Float64 time, fmi3Float64 step, fmi3Boolean final,
                      fmi3Boolean* event, fmi3Boolean* terminate, fmi3Boolean* early,
                      fmi3Float64* reached) {
  const int fault = time > 0.099 ? (int)values[FAULT] : 0;
  values[CLOCK] = time + step;
  values[ACCEL] = fault == 1 ? NAN : -1.0;
  *terminate = fault == 2;
  if (fault == 3) _exit(9);
  if (fault == 4) sleep(600);
  return fault == 5 ? fmi3Error : fmi3OK;
}
