"""Keeps the usual run of the tests short."""

import pytest


def further(*values):
    """Parameters that are tried only with CRUFT_TEST_ALL=1."""
    return [pytest.param(each, marks=pytest.mark.thorough) for each in values]
