"""Transcripts and catching up, for agents that use no language model."""

import json
import pickle
import time
from pathlib import Path

import pytest

import hannan as sdk
from e2e.tournaments import start_tournament, wait_for_entrant_tokens, write_roster
from hannan import TranscriptEntry

SPEC = {"game": "stag_hunt", "rounds": 3, "replicas": 2, "seed": 1}
MARKUP = '</script><img src=x onerror="alert(1)">\n=1+1 \u2028 価格'


class RecordingAgent(sdk.Agent):
    """Plays one replica, records each call, and raises an error in `failing_round`."""

    def __init__(self, failing_round=0):
        self.failing_round, self.calls = failing_round, []

    def start(self, seat):
        self.seat = seat

    def recall_entry(self, entry):
        self.calls.append(entry)

    def catch_up(self, round):
        self.calls.append(("catch_up", round))

    def act(self, round):
        self.calls.append(("act", round))
        self.seat.transcribe(make_entry(round))
        if round == self.failing_round:
            raise RuntimeError("planned failure")
        return 1


class ReplayingAgent(RecordingAgent):
    recall_entry, catch_up = sdk.Agent.recall_entry, sdk.Agent.catch_up


def make_entry(round):
    return TranscriptEntry(
        round=round, prompt=MARKUP, reply=f"reply {round}", action=1, fallback=round == 2
    )


class Transcriber(sdk.Agent):
    def __init__(self, *entries):
        self.entries = entries

    def start(self, seat):
        self.seat = seat

    def act(self, round):
        for entry in self.entries if round == 1 else ():
            self.seat.transcribe(entry)
        return [0] * self.seat.replicas


def test_every_way_to_play_and_to_store_gives_the_same_transcripts(hannan):
    in_memory = sdk.simulate(SPEC, {1: sdk.PerReplica(RecordingAgent)})
    frame = in_memory.transcripts
    assert frame[["round", "replica", "player", "prompt", "label"]].values.tolist() == [
        [round, replica, 1, MARKUP, "hare"] for round in (1, 2, 3) for replica in (0, 1)
    ]
    stored = sdk.simulate(SPEC, {1: sdk.PerReplica(RecordingAgent)}, out="stored")
    networked = sdk.run(SPEC, {1: sdk.PerReplica(RecordingAgent)}, out="networked")
    unjournalled = sdk.run(SPEC | {"journal": False}, {1: sdk.PerReplica(RecordingAgent)})
    Path("networked/transcripts.jsonl").rename("moved.jsonl")
    hannan.start("replay", "networked").expect_failure("missing or truncated")
    hannan.start("replay", "networked", "--out", "rebuilt").expect_success()
    Path("moved.jsonl").rename("networked/transcripts.jsonl")
    unpickled = pickle.loads(pickle.dumps(in_memory))
    for results in [stored, networked, unjournalled, sdk.load("rebuilt"), unpickled]:
        assert results.transcripts.equals(frame)
        assert results.summary["players"][1]["incidents"] == {"fallback": 2}


def test_replay_finds_an_edited_entry(hannan):
    file = (
        sdk.simulate(SPEC, [sdk.PerReplica(RecordingAgent)], out="match").path / "transcripts.jsonl"
    )
    file.write_text(file.read_text().replace("reply 2", "reply X"))
    hannan.start("replay", "match").expect_failure("transcripts.jsonl:3")


def test_a_match_without_entries_has_an_empty_frame_and_no_file():
    results = sdk.simulate(SPEC, out="match")
    assert results.transcripts.empty
    assert {"round", "replica", "player", "prompt", "reply", "action"} <= set(results.transcripts)
    assert not Path("match/transcripts.jsonl").exists()


@pytest.mark.parametrize("failing_round", [1, 3])
def test_a_restarted_agent_recalls_its_own_entries_and_catches_up_without_acting(failing_round):
    other_entry = TranscriptEntry(round=1, prompt="private")
    agents = [Transcriber(other_entry), sdk.PerReplica(lambda: RecordingAgent(failing_round))]
    with pytest.raises(RuntimeError, match="planned failure"):
        sdk.run(SPEC | {"replicas": 1}, agents, out="match")
    restarted = sdk.PerReplica(RecordingAgent)
    results = sdk.run(SPEC | {"replicas": 1}, [Transcriber(), restarted], out="match")
    assert restarted.agents[0].calls == [
        *map(make_entry, range(1, failing_round + 1)),
        *(("catch_up", round) for round in range(1, failing_round)),
        *(("act", round) for round in range(failing_round, 4)),
    ]
    assert list(results.transcripts.query("player == 0").prompt) == ["private"]


def test_catching_up_by_acting_stores_no_entry_twice():
    with pytest.raises(RuntimeError, match="planned failure"):
        sdk.run(SPEC | {"replicas": 1}, [sdk.PerReplica(lambda: ReplayingAgent(3))], out="match")
    results = sdk.run(SPEC | {"replicas": 1}, [sdk.PerReplica(ReplayingAgent)], out="match")
    assert list(results.transcripts["round"]) == [1, 2, 3, 3]


@pytest.mark.parametrize("play", [sdk.simulate, sdk.run])
@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"replica": 2}, "replica from 0 to 1"),
        ({"action": 2}, "index from 0 to 1"),
        ({"prompt": "x" * 2**20}, "at most 1048576"),
        ({"round": 2}, r"round.*1"),
        ({"reply_tokens": -1}, "reply_tokens"),
    ],
)
def test_an_invalid_entry_stops_the_match_with_its_reason(play, fields, message):
    with pytest.raises(sdk.HannanError, match=message):
        play(SPEC, [Transcriber(TranscriptEntry(**{"round": 1} | fields))])


@pytest.mark.parametrize(
    "fields", [{"replica": 2}, {"action": [0, 1]}, {"round": 0}, {"prompt": "x" * 2**20}]
)
def test_the_server_rejects_an_invalid_entry(hannan, connect, fields):
    stream = connect(hannan.serve(SPEC).address)
    stream.join()
    stream.send(transcript=[{"round": 1} | fields])
    end = stream.receive_end()
    assert (end.outcome, "transcript" in end.reason) == (end.OUTCOME_REJECTED, True)


def test_entries_accompany_an_action_and_return_only_on_request(hannan, connect):
    server = hannan.serve(SPEC | {"players": [{}, {"hosted": True}]})
    stream = connect(server.address)
    key = stream.join().key
    for round in (1, 2):
        action = {"round": round, "indices": [0, 0]}
        stream.send(action=action, transcript=[{"round": round, "player": 1, "reply": f"r{round}"}])
        stream.receive("feedback")

    stream = connect(server.address)
    assert stream.join(seat=0, key=key, observed=1).transcript_length == 2
    stream.receive("recap")

    stream = connect(server.address)
    assert stream.join(seat=0, key=key, observed=1, reads_transcript=True).catching_up
    entries = stream.receive_transcript()
    assert [(entry.player, entry.reply) for entry in entries] == [(0, "r2")]
    stream.receive("recap")
    assert stream.receive("resume").round == 3


def test_an_entrant_gets_its_entries_back_and_has_a_limit_over_all_matches(hannan, connect):
    write_roster(hannan, {"entrant": ""})
    rules = {"roster": "roster.csv", "baselines": [{"learner": "uniform"}]}
    game = {"game": "stag_hunt", "rounds": 3}
    server = start_tournament(hannan, rules | {"games": [game], "deadlines": {"round_seconds": 60}})
    token = wait_for_entrant_tokens(server)["entrant"]
    stream = connect(server.address)
    seat = stream.join(token=token)
    stream.send(action={"round": 1, "indices": [0]}, transcript=[{"round": 1, "reply": "first"}])
    stream.receive("feedback")

    stream = connect(server.address)
    stream.join(token=token, match=seat.match, observed=0, reads_transcript=True)
    assert [entry.reply for entry in stream.receive_transcript()] == ["first"]
    stream.receive("recap")
    stream.receive("resume")
    for _ in range(135):
        stream.send(transcript=[{"round": 2, "prompt": "x" * 10**6}])
    end = stream.receive_end()
    assert (end.outcome, "128 MiB" in end.reason) == (end.OUTCOME_REJECTED, True)


@pytest.mark.exclusive
def test_entries_extend_the_grace_period(hannan, connect):
    deadlines = {"grace_seconds": 1.5}
    server = hannan.serve(SPEC | {"players": [{}, {"hosted": True}], "deadlines": deadlines})
    stream = connect(server.address)
    stream.join()
    for _ in range(20):
        stream.send(transcript=[{"round": 1}])
        time.sleep(0.1)
    stream.send_action(1, indices=[0, 0])
    assert stream.receive("feedback").round == 1


def test_the_report_shows_entries_as_text_and_filters_them(page):
    results = sdk.simulate(SPEC, [sdk.PerReplica(RecordingAgent)], out="match")
    page.open((results.path / "report.html").as_uri())
    texts = page.get_texts(".transcripts pre")
    assert texts == [text for round in (1, 1, 2, 2, 3, 3) for text in (MARKUP, f"reply {round}")]
    assert page.get_texts(".transcripts summary")[2].endswith("hare (fallback)")
    assert "fallback 2 times" in page.get_texts(".incidents")[0]
    page.evaluate("""{
      const select = document.querySelectorAll(".transcripts select")[1];
      select.value = "1";
      select.dispatchEvent(new Event("change", { bubbles: true }));
    }""")
    shown = page.get_texts(".transcripts details:not([hidden]) summary")
    assert [text.split(", ")[1] for text in shown] == ["replica 1"] * 3


@pytest.mark.parametrize(("size", "count", "shown_count"), [(10, 700, 500), (100_000, 40, 20)])
def test_the_report_has_only_the_start_and_the_end_of_a_long_transcript(size, count, shown_count):
    entries = [TranscriptEntry(round=1, prompt="x" * size, reply=str(n)) for n in range(count)]
    results = sdk.simulate(SPEC, [Transcriber(*entries)])
    report = (results.path / "report.html").read_text()
    data = report.partition('id="data">')[2].partition("</script>")[0]
    replies = [int(entry["reply"]) for entry in json.loads(data)["matches"][0]["transcripts"]]
    assert replies == [*range(shown_count // 2), *range(count - shown_count // 2, count)]
