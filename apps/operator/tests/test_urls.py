from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_operator import Refusal
from hermes_operator.urls import fill, url_problem


@settings(derandomize=True, deadline=None)
@given(st.text(min_size=1).filter(lambda text: text not in (".", "..")))
def test_a_value_stays_inside_its_path_segment(value):
    url = urlsplit(fill("https://shop.example/cases/{id}/notes", {"id": value}))
    assert [unquote(part) for part in url.path.split("/")] == ["", "cases", value, "notes"]
    assert (url.netloc, url.query, url.fragment) == ("shop.example", "", "")


@pytest.mark.parametrize("value", ["", ".", ".."])
def test_a_value_cannot_climb_the_path(value):
    with pytest.raises(Refusal, match="invalid_input"):
        fill("/cases/{id}", {"id": value})


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("https://id.example/introspect", True),
        ("http://127.0.0.1:9/introspect", True),
        ("http://[::1]:9/introspect", True),
        ("http://id.example/introspect", False),
        ("http://127.0.0.1.example/introspect", False),
        ("id.example", False),
    ],
)
def test_tokens_need_tls_beyond_loopback(url, allowed):
    assert (url_problem(url, private=True) is None) is allowed
