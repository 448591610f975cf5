"""Fixtures that several areas share."""

import pytest


@pytest.fixture(scope="session")
def browser():
    from support.browser import chromium  # so that the other tests run without Selenium

    with chromium() as driver:
        yield driver
