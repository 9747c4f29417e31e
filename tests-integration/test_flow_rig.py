"""The rig that the other real-host tests stand on."""

import contextlib
import socket

from agent_rig import Network, call, running_host, say


def test_the_host_plays_a_script_and_bills_the_measured_tokens(tmp_path):
    with running_host(tmp_path) as host:
        host.model.script("ADD", call("terminal", command="expr 40 + 2"), say("Added."))
        session = host.chat("Please ADD")
        first, second = host.model.requests_for("ADD")
        (row,) = host.query("state.db", "SELECT * FROM sessions WHERE id = ?", session)
    assert '"42"' in second.texts("tool")[-1]
    assert row["input_tokens"] == first.prompt_tokens + second.prompt_tokens
    assert host.model.outside_fetches == []


def test_a_card_is_retried_in_another_profile_until_it_closes(tmp_path):
    with running_host(tmp_path) as host:
        host.add_profile("coder")
        card = host.create_card("Fix it", assignee="coder")
        quits = [say("I give up.")] * 3  # The host nudges a worker twice before it lets it go.
        host.model.script(card, *quits, call("kanban_complete", summary="Fixed"))
        host.dispatch()
        closed = host.card(card)
    assert closed["status"] == "done"
    assert [run["outcome"] for run in closed["runs"]] == ["crashed", "completed"]
    assert host.model.outside_fetches == []


def test_ports_cross_the_namespace_in_both_directions():
    with contextlib.closing(Network()) as network:
        for make_server, make_client, open_port in [
            (socket.socket, network.new_socket, network.allow),
            (network.new_socket, socket.socket, network.publish),
        ]:
            with make_server() as server, make_client() as client:
                server.bind(("127.0.0.1", 0))
                server.listen()
                open_port(server.getsockname()[1])
                client.connect(server.getsockname())
                client.sendall(b"ping")
                with server.accept()[0] as peer:
                    assert peer.recv(4) == b"ping"
