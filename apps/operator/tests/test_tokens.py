import asyncio
import time

import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client
from operator_kit import Site, eventually, refusal

from hermes_evidence._kit.documents import to_plain
from hermes_operator import Client, Refusal
from hermes_operator.loopback import Reply, serving

READING = {"aip_capabilities", "aip_action_status", "aip_action_result", "aip_action_events"}
WRITING = {"aip_call", "aip_action_cancel"}


@pytest.fixture(scope="module")
def site(tmp_path_factory, issuer):
    site = Site(tmp_path_factory.mktemp("site"), issuer, "sqlite:///operator.db")
    with site.cleanup, serving(lambda request: Reply(404, "{}")) as unused:
        agent = {"url": unused, "api_key": "k", "principal": "model", "tenant": "acme"}
        yield site.serve(endpoints={"one": agent | {"capabilities": ["echo"]}})


@pytest.fixture(scope="module")
def ask(site):
    """The status and the refusal's code, which both doors must agree on."""

    def both(token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        answers = [
            http.post("/mcp", json=listing, headers=headers),
            http.post("/v1/tools/aip_capabilities", headers=headers),
        ]
        (outcome,) = {(a.status_code, a.json().get("refused", {}).get("code")) for a in answers}
        assert ("WWW-Authenticate" in answers[0].headers) == (outcome[0] != 200)
        return outcome

    accept = {"Accept": "application/json, text/event-stream"}
    with httpx2.Client(base_url=site.url, headers=accept, trust_env=False, timeout=120) as http:
        yield both


def test_no_token_and_an_unknown_token_get_401(ask):
    assert ask(None) == (401, "token_missing")
    assert ask("made-up") == (401, "token_inactive")


@pytest.mark.parametrize(
    ("claims", "expected"),
    [
        ({}, (200, None)),
        ({"aud": ["urn:other", "urn:hermes:operator"]}, (200, None)),
        ({"aud": "urn:hermes:operator:other"}, (401, "wrong_audience")),
        ({"aud": None}, (401, "wrong_audience")),
        ({"iss": "urn:other"}, (401, "wrong_issuer")),
        ({"iss": None}, (200, None)),
        ({"iss": ""}, (401, "wrong_issuer")),
        ({"token_type": "Bearer", "token_use": "access_token", "typ": "at+jwt"}, (200, None)),
        ({"token_type": "Bearer", "token_use": "refresh_token"}, (401, "wrong_token_type")),
        ({"token_type": "refresh_token"}, (401, "wrong_token_type")),
        ({"typ": "Offline"}, (401, "wrong_token_type")),
        ({"token_use": "id"}, (401, "wrong_token_type")),
        ({"token_type": "DPoP"}, (401, "token_bound")),
        ({"token_type": "Bearer", "cnf": {"x5t#S256": "x"}}, (401, "token_bound")),
        ({"sub": ""}, (401, "token_incomplete")),
        ({"tenant": None}, (401, "token_incomplete")),
        ({"nbf": 2**40}, (401, "token_inactive")),
        ({"lifetime_s": -1}, (401, "token_inactive")),
        ({"scope": "openid email"}, (403, "insufficient_scope")),
    ],
)
def test_each_claim_is_checked(site, ask, claims, expected):
    assert ask(site.token(**claims)) == expected


def test_a_revoked_token_stops_working_at_once(site, ask):
    token = site.token()
    assert ask(token) == (200, None)
    site.issuer.revoke(token)
    assert ask(token) == (401, "token_revoked")


def test_a_token_stops_working_when_it_expires(site):
    def token_that_worked():
        expiry = time.time() + 1
        client = site.client(exp=expiry)
        try:
            return client.capabilities() and (client, expiry)
        except Refusal:  # A slow machine let it expire first.
            return None

    client, expiry = eventually(token_that_worked)
    eventually(lambda: time.time() > expiry)
    assert refusal(client.capabilities) == "token_expired"


def test_a_server_that_cannot_be_relied_on_lets_nobody_in(fresh):
    own = fresh.issuer.settings
    claims = f'"iss": "{own.issuer}", "aud": "{own.audience}", "sub": "a", "tenant": "t"'
    claims += ', "scope": "action:read"'
    answers = {
        Reply(500, f'{{"active": true, "exp": 9e9, {claims}}}'): "introspection_failed",
        Reply(200, f'{{"active": "true", "exp": 9e9, {claims}}}'): "introspection_failed",
        Reply(200, "<html>"): "introspection_failed",
        Reply(200, f'{{"active": true, "exp": 1, {claims}}}'): "token_expired",
        Reply(200, f'{{"active": true, {claims}}}'): "token_incomplete",
    }
    replies = iter([Reply(200, f'{{"active": true, "exp": 9e9, {claims}}}'), *answers])
    with serving(lambda request: next(replies)) as url:
        client = fresh.serve(introspection=to_plain(own) | {"url": url}).client()
        assert client.capabilities()
        assert [refusal(client.capabilities) for _ in answers] == list(answers.values())


def test_a_wrong_client_secret_lets_nobody_in(fresh):
    fresh.serve(introspection=to_plain(fresh.issuer.settings) | {"client_secret": "wrong"})
    assert refusal(fresh.client().capabilities) == "introspection_failed"


def over_mcp(site, token, use):
    async def session():
        headers = {"Authorization": f"Bearer {token}"}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, timeout=120) as http,
            mcp.Client(streamable_http_client(f"{site.url}/mcp", http_client=http)) as client,
        ):
            return await use(client)

    return asyncio.run(session())


@pytest.mark.parametrize(
    ("who", "expected"),
    [
        (("alice", "acme", ["action:read"]), READING | {"aip_action_list"}),
        (("alice", "acme", ["action:write"]), WRITING),
        (("alice",), READING | WRITING | {"aip_action_list", "aip_delegate"}),
        (("model",), READING | WRITING),
    ],
)
def test_mcp_tools_follow_the_scope(site, who, expected):
    listed = over_mcp(site, site.token(*who), lambda client: client.list_tools())
    assert {tool.name for tool in listed.tools} == expected


def test_the_official_client_calls_and_is_refused(site):
    async def use(client):
        good = await client.call_tool("aip_call", {"capability_id": "echo", "input": {"n": 1}})
        return good, await client.call_tool("approval_decide", {})

    good, bad = over_mcp(site, site.token(), use)
    assert (good.is_error, good.structured_content["output"]) == (False, {"n": 1})
    assert (bad.is_error, bad.structured_content["refused"]["code"]) == (True, "unknown_tool")


def test_a_model_with_every_scope_still_cannot_delegate_approve_or_call_alone(site):
    pending = site.client().call("refund", site.job())
    with Client(site.url, site.token("model")) as model:
        assert refusal(model.delegate, "one", "echo") == "not_for_models"
        assert refusal(model.decide, pending.id, "hash", approve=True) == "not_for_models"
        assert refusal(model.call, "echo") == "run_required"
        assert refusal(model.status, pending.id) == "action_not_found"
        assert [each["id"] for each in model.capabilities()] == ["echo"]


def test_an_endpoint_belongs_to_its_tenant(site):
    stranger = site.client("eve", "globex")
    assert refusal(stranger.delegate, "one", "echo") == "unknown_endpoint"
    assert refusal(stranger.call, "cap:hermes_agent:one:health") == "unknown_capability"


def test_metadata_says_where_tokens_come_from(site):
    url = f"{site.url}/.well-known/oauth-protected-resource"
    metadata = httpx2.get(url, trust_env=False, timeout=120).json()
    assert metadata["authorization_servers"] == [site.issuer.settings.issuer]
