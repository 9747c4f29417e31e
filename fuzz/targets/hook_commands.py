"""No shell text breaks the hook's reader, or hides a `git commit` on a later line from it.

Nothing is run. Where the reader misses that line, `bash -n` says whether a shell would reach it.
"""

import subprocess

from mutators import Change, words

from hermes_gate.agents.invocations import invocations
from hermes_gate.agents.prediction import COMMIT_VALUE_OPTIONS, split_options

SEEDS = (
    "cd repo && git add -A && git commit -am 'Mend it' || echo \"it's $USER\" >&2",
    "A=1 env -u B -C sub timeout 5 sudo -u git git -C .. push origin +main:main # it's done",
    "git commit -F - <<'END'\nIt's done\nEND\ncat <<-E | sh\n\tgit push\n\tE",
    'git commit -m "$(cat <<EOF\nA (short) message\nEOF\n)" --author=`whoami`',
    "(cd ~; bash -lc 'gh pr create --fill') > log 2>/dev/null; eval \"git push\" <<< $'a\\'b'",
    'export X="${HOME}/a"; pushd "$X"; for f in *.py; do echo "${f%.py}" $((1 << 2)); done',
    'case "$1" in a) git status ;; (*) diff <(ls) b ;; esac; function f { : \\\n"${a:-"b"}"; }',
    "if [[ -n $a && $b < c ]]; then a=(1 2); env -S 'git push'; fi",
)


def seeds() -> list[bytes]:
    return [text.encode() for text in SEEDS]


def changer(seeds: list[bytes]) -> Change:
    return words(seeds, "\r", "\x0b", "\xa0", "$(", "${", "$'", "((", "<<")


def is_complete(text: str) -> bool:
    done = subprocess.run(["bash", "-n"], input=text.encode(), capture_output=True)
    return not done.returncode and not done.stderr


def check(data: bytes) -> bool:
    text = data.decode(errors="replace").replace("\0", "") + "\n\n"
    try:
        calls = list(invocations(f"{text}git commit --last\n", "/repo"))
    except ValueError:  # The hook denies what it cannot read.
        return False
    for call in calls:
        split_options(call.arguments, COMMIT_VALUE_OPTIONS)
    seen = any((call.program, call.arguments) == ("git", ["commit", "--last"]) for call in calls)
    assert seen or not is_complete(text)
    return seen
