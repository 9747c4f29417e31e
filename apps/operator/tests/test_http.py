import json
import socket

import pytest
from operator_kit import ANY, Site

from hermes_operator import Status
from hermes_operator.loopback import json_reply, serving


def mirror(request):
    if request.path.startswith("/status/"):
        return json_reply({"debug": "internal"}, int(request.path.rpartition("/")[2]))
    seen = {"path": request.path, "known": request.authorization == "Bearer shop-key"}
    return json_reply(seen | {"body": json.loads(request.body or "null")})


@pytest.fixture(scope="module")
def alice(tmp_path_factory, issuer):
    def http(method, url):
        return {
            "type": "http",
            "description": url,
            "method": method,
            "url": url,
            "headers": {"Authorization": "Bearer ${SHOP_KEY}"},
            "input_schema": {"required": ["id"]},
            "output_schema": ANY,
            "read_only": method == "GET",
            "approval": False,
        }

    site = Site(tmp_path_factory.mktemp("site"), issuer, "sqlite:///operator.db")
    with site.cleanup, serving(mirror) as shop, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        capabilities = {
            "get": http("GET", shop + "/orders/{id}?shop=ours"),
            "post": http("POST", shop + "/orders/{id}"),
            "status": http("POST", shop + "/status/{id}"),
            "down": http("POST", f"http://127.0.0.1:{deaf.getsockname()[1]}/"),
        }
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SHOP_KEY", "shop-key")
            site.serve(capabilities=capabilities)
        yield site.client()


def test_input_fills_the_path_and_the_query_but_overrides_nothing(alice):
    seen = alice.call("get", {"id": "../a?b", "shop": "theirs", "page": 2}).output
    assert seen == {"path": "/orders/..%2Fa%3Fb?shop=ours&page=2", "known": True, "body": None}


def test_the_rest_of_the_input_is_the_body(alice):
    assert alice.call("post", {"id": 7, "note": "x"}).output["body"] == {"note": "x"}


@pytest.mark.parametrize(
    ("capability", "answer", "status", "code"),
    [
        ("status", 404, Status.FAILED, "http_error"),
        ("status", 302, Status.FAILED, "http_error"),
        ("status", 500, Status.OUTCOME_UNKNOWN, "http_error"),
        ("status", 504, Status.OUTCOME_UNKNOWN, "http_error"),
        ("down", 0, Status.FAILED, "unreachable"),
    ],
)
def test_a_change_has_failed_only_if_it_was_turned_down(alice, capability, answer, status, code):
    action = alice.call(capability, {"id": answer})
    assert (action.status, action.error.code) == (status, code)
    assert "internal" not in action.to_text()
