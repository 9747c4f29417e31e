name: oven
verifiers:
  oven.peak: {limit_c: 250}
