"""Many streams, many matches and heavy matches on one server."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from e2e.specs import TWO_BY_THREE, make_feedback, make_spec
from e2e.support import SOAK, skip_memory_bound_if_sanitized, wait_until

MIB = 1 << 20
HOSTED = {"count": 2, "hosted": True}


def test_every_stream_of_many_matches_gets_its_own_payoffs(hannan, connect_operator, connect):
    matches, firms, rounds = 100 if SOAK else 8, 10, 10
    server = hannan.serve_many()
    operator = connect_operator(server)
    streams = {}
    for m in range(matches):
        market = {
            "intercept": 200 + m,
            "slope": 1,
            "costs": [1] * firms,
            "capacities": [20] * firms,
        }
        match = make_spec(
            {"cournot": market}, rounds=rounds, replicas=1, feedback=make_feedback("bandit")
        )
        for seat, token in operator.create(match, f"m{m}").seat_tokens.items():
            streams[m, seat] = connect(server.address)
            assert streams[m, seat].join(token=token).player == seat
    wait_until(
        lambda: server.fetch_metrics()["hannan_seats_connected"] == matches * firms, "every seat"
    )

    def compute_profit(m, seat, t):  # Firm i sells i + t.
        return (seat + t) * (200 + m - sum(i + t for i in range(firms)) - 1)

    for t in range(1, rounds + 1):
        for (_, seat), stream in streams.items():
            stream.send_action(t, points=[seat + t])
        for (m, seat), stream in streams.items():
            assert stream.receive("feedback").values == [compute_profit(m, seat, t)]
    for stream in streams.values():
        end = stream.receive_end()
        assert end.outcome == end.OUTCOME_COMPLETE
    for m in range(matches):
        final = operator.wait_for_results(f"m{m}").read_final()
        for seat in range(firms):
            mean = sum(compute_profit(m, seat, t) for t in range(1, rounds + 1)) / rounds
            assert final["payoff", seat] == [pytest.approx(mean)]
    print(
        f"\n{len(streams)} streams, {matches} matches: {server.get_resident_bytes() / MIB:.0f} MiB"
    )


def test_memory_is_flat_across_short_matches(hannan, connect_operator, protocol):
    server = hannan.serve_many()
    operator, address = connect_operator(server), server.address
    match = make_spec(TWO_BY_THREE, rounds=2, replicas=1, players=[{}, {"hosted": True}])

    def play_short_match(_):
        created = operator.create(match)
        stream = protocol.connect(address)
        stream.join(token=created.seat_tokens[0])
        for round_number in (1, 2):
            stream.send_action(round_number, indices=[1])
            stream.receive("feedback")
        stream.receive_end()
        stream.close()
        shutil.rmtree(operator.wait_for_results(created.name).path)

    batch_size, batch_count = (1000, 10) if SOAK else (80, 4)
    samples = []
    with ThreadPoolExecutor(4) as pool:
        for _ in range(batch_count):
            list(pool.map(play_short_match, range(batch_size)))
            samples.append(server.get_resident_bytes() / MIB)
    print(f"\nMiB after each {batch_size} matches:", *(f"{sample:.1f}" for sample in samples))
    assert (
        server.fetch_metrics()['hannan_matches_ended_total{state="complete"}']
        == batch_size * batch_count
    )
    assert len(operator.call("List").matches) == 200
    assert server.popen.num_fds() < 50
    skip_memory_bound_if_sanitized()
    assert samples[-1] - samples[1] < 8


@pytest.mark.parametrize(
    "heavy",
    [
        make_spec(rounds=10**9, players=[HOSTED]),
        make_spec(rounds=10**9, replicas=200_000, metrics=["standard"], players=[HOSTED]),
        make_spec(),
    ],
    ids=["endless", "huge", "unattended"],
)
def test_a_match_plays_to_its_end_beside_one_that_never_does(hannan, connect_operator, heavy):
    server = hannan.serve_many()
    operator = connect_operator(server)
    operator.create(heavy, "heavy")
    light = make_spec(rounds=300)
    operator.create(light, "light")
    for _ in range(2):
        hannan.start_agent(server, "--match", "light")
    assert (
        operator.wait_for_results("light").read_bytes()
        == hannan.play_match("simulate", light).read_bytes()
    )
    assert operator.get_status("heavy").state in ("playing", "waiting")


def test_a_light_match_is_not_blocked_by_a_huge_one(hannan, connect_operator, connect):
    server = hannan.serve_many()
    operator = connect_operator(server)
    huge = make_spec(rounds=10**9, replicas=500_000, metrics=["standard"], players=[HOSTED])
    operator.create(huge, "huge")
    operator.create(make_spec(rounds=1000, replicas=1, players=[{}, {"hosted": True}]), "light")
    stream = connect(server.address)
    stream.join(match="light")
    before = operator.get_status("huge").rounds_played
    for round_number in range(1, 501):
        stream.send_action(round_number, indices=[0])
        stream.receive("feedback")
    # On one thread, each light round would wait for a huge one.
    assert operator.get_status("huge").rounds_played - before < 250
