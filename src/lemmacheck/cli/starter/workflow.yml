name: lemmacheck

on: [push, pull_request]

permissions:
  contents: read

jobs:
  claims:
    runs-on: ubuntu-latest
    env:
      # Where pip finds lemmacheck. The repository variable LEMMACHECK overrides it.
      LEMMACHECK: ${{ vars.LEMMACHECK || 'SOURCE_OF_THIS_INSTALL' }}
    steps:
      - uses: actions/checkout@v6
        with:
          submodules: true
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install "$LEMMACHECK" pytest-xdist
      - run: python -m pytest properties -n auto --junitxml=lemmacheck.xml
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: lemmacheck
          path: lemmacheck.xml
