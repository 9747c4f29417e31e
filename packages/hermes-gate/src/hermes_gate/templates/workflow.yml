name: Hermes Gate

on:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  full:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The base of a pull request must be in the checkout.
          persist-credentials: false # Stages need no token.
@CHECKOUT@
@SETUP@
      # The machine's own Python runs the gate, whichever one the project needs.
      - name: Check the pull request
        if: github.event_name == 'pull_request'
        env:
          HERMES_GATE_BASE: ${{ github.event.pull_request.base.sha }}
        run: /usr/bin/python3 .hermes/hermes_gate_runner.py full
      - name: Check every file
        if: github.event_name != 'pull_request'
        run: /usr/bin/python3 .hermes/hermes_gate_runner.py full --all
