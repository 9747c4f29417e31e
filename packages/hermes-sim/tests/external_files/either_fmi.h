/* FMI 2 or 3, by -DFMI, around `values` and the three functions that a model defines. */
#include <stdint.h>
#include <string.h>

static double values[64];
static unsigned char binary[1 << 20];
static size_t binary_size;
static void begin(void), initialise(void), advance(double time, double step);

#define FN(name) JOIN(FMI, name)
#define JOIN(version, name) JOINED(version, name)
#define JOINED(version, name) fmi##version##name
#define ACCESSORS(Name, type)                                             \
  int FN(Set##Name)(void* unit, const unsigned at[], size_t n, const type given[]) { \
    while (n--) values[at[n]] = given[n];                                 \
    return 0;                                                             \
  }                                                                       \
  int FN(Get##Name)(void* unit, const unsigned at[], size_t n, type taken[]) { \
    while (n--) taken[n] = values[at[n]];                                 \
    return 0;                                                             \
  }

static void* instantiate(void) {
  memset(values, 0, sizeof values);
  begin();
  return values;
}

int FN(ExitInitializationMode)(void* unit) { return initialise(), 0; }
int FN(DoStep)(void* unit, double time, double step) { return advance(time, step), 0; }

#if FMI == 2
void* fmi2Instantiate(void) { return instantiate(); }
ACCESSORS(Real, double)
ACCESSORS(Integer, int32_t)
#else
void* fmi3InstantiateCoSimulation(void) { return instantiate(); }
ACCESSORS(Float64, double)
ACCESSORS(Int32, int32_t)
int fmi3SetBinary(void* unit, const unsigned at[], size_t n, const size_t sizes[],
                  const unsigned char* given[]) {
  return memcpy(binary, given[0], binary_size = sizes[0]), 0;
}
#endif
