"""Effort profiles for the claims under properties/. Choose one with `pytest --lemma-profile NAME`."""


def pytest_lemmacheck_profiles():
    return {
        "fresh": {"fresh": True},
        "thorough": {"fresh": True, "effort": 10},
    }
