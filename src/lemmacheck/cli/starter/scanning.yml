name: lemmacheck scan

on: [push, pull_request]

permissions:
  contents: read

jobs:
  paper:
    runs-on: ubuntu-latest
    env:
      # Where pip finds lemmacheck. The repository variable LEMMACHECK overrides it.
      LEMMACHECK: ${{ vars.LEMMACHECK || 'SOURCE_OF_THIS_INSTALL' }}
      PAPER: MAIN_FILE
    steps:
      - uses: actions/checkout@v6
        with:
          submodules: true
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install "$LEMMACHECK"
      - run: lemmacheck scan "$PAPER" -o lemmacheck.html
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: lemmacheck
          path: lemmacheck.html
