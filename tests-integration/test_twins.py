"""Gate and Nerve share no code, so one table holds both to the same secrets and known patterns."""

import pytest

from hermes_gate.engine import globs
from hermes_gate.engine.redaction import redact as gate_redact
from hermes_nerve.redaction import redact as nerve_redact
from hermes_nerve.workspace import patterns

MASKERS = {
    "gate": lambda said: gate_redact(said, argv=tuple(said.split())),
    "nerve": nerve_redact,
}
each_masker = pytest.mark.parametrize("mask", MASKERS.values(), ids=MASKERS)
RANDOM = "q7Zk2Lm9Xw4Rt8Bv5Nc3Hy6Jd1Fs0GpQe7Ua"


@each_masker
@pytest.mark.parametrize(
    ("around", "secret"),
    [
        *(
            (f"{start}{{}}", RANDOM)
            for start in ("ghp_", "ghs_", "github_pat_", "xoxb-", "sk-ant-")
        ),
        *((f"{start}{{}}", RANDOM) for start in ("sk-ant-", "hf_", "npm_", "pypi-")),
        ("glpat-{}", RANDOM[:20]),
        ("sk-{}", RANDOM[:16]),
        ("AIza{}", RANDOM[:35]),
        ("AKIA{}", RANDOM[:16].upper()),
        ("ASIA{}", RANDOM[:16].upper()),
        ("postgres://app:{}@db/shop", "hunter"),
        ("postgres://app:{}@db/shop", "hun'ter"),
        ("https://{}@example.org/shop.git", RANDOM),
        ("Authorization: Basic {}", "YXBwOmh1bnRlcg=="),
        ("authorization: token {}", "hunter"),
        ("sent Bearer {}", f"{RANDOM}.{RANDOM}"),
        ("PASSWORD={}", "hunter"),
        ("/login?passphrase={}&next=1", "hunter"),
        ('{{"access_key": "{}"}}', "hunter"),
        ("api_key = '{}'", RANDOM),
        ("secret: {}", RANDOM),
        ("deploy --api-key {}", "hunter"),
        ("deploy --password={}", "hunter"),
        ("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", f"{RANDOM}+/="),
        (r'"-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----"', RANDOM),
        ("logged in as {}", "set-in-the-environment"),
    ],
)
def test_a_secret_is_masked(mask, around, secret, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "set-in-the-environment")
    masked = mask(f"before {around.format(secret)} after")
    assert secret[:6] not in masked
    assert secret[-6:] not in masked
    assert "[redacted]" in masked.lower()
    assert masked.startswith("before ")
    assert masked.endswith(" after")


@each_masker
@pytest.mark.parametrize(
    "said",
    [
        "FAILED tests/test_token.py::test_password_is_hashed - assert 1 == 2",
        "token = tokens[0]",
        "npm_config_user_agent and hf_hub_download are not set",
        "https://example.org/@scope/package",
        "risk-assessment-for-the-depot",
        "--token is required",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    ],
)
def test_other_text_is_left_alone(mask, said):
    assert mask(said) == said


@pytest.mark.parametrize(
    ("pattern", "path", "in_gate", "in_nerve"),
    [
        ("src/a.py", "src/a.py", True, True),
        ("src/*.py", "src/a.py", True, True),
        ("src/*.py", "lib/a.py", False, False),
        ("src/*.py", "src/A.PY", False, False),
        ("src/?.py", "src/a.py", True, True),
        ("**/*.py", "a.py", True, True),
        ("**/*.py", ".hidden/a/b.py", True, True),
        ("src/**/*.py", "src/a.py", True, True),
        ("src/**/*.py", "src/a/b.py", True, True),
        ("src/**", "src/a/b.py", True, True),
        ("src/**", "src2/a.py", False, False),
        ("**/test_*.py", "a/latest_b.py", False, False),
        # Released profiles and cards rest on these differences. Both guides list them.
        ("src/*.py", "src/a/b.py", True, False),
        ("*.py", "src/a.py", True, False),
        ("src", "src/a.py", False, True),
        ("src/", "src/a.py", False, True),
        ("./src/a.py", "src/a.py", False, True),
        ("[ab].py", "a.py", True, False),
        ("[id].tsx", "[id].tsx", False, True),
    ],
)
def test_what_a_pattern_matches(pattern, path, in_gate, in_nerve):
    assert globs.matcher((pattern,))(path) is in_gate
    assert patterns.matcher([pattern])(path) is in_nerve
