"""The survey's matches. Each changes one thing in a plain match."""

import sys

from bench.workload import (
    BANDIT,
    Spec,
    make_cournot_game,
    make_kelly_game,
    make_players,
    write_temp_file,
)


def _make_random_game(*actions: int) -> Spec:
    return {"game": {"random": {"actions": actions}}}


def _make_congestion_game(players: int) -> Spec:
    group = {"count": players, "routes": [[0, 1], [2, 3], [0, 4, 3]]}
    costs = [[0, 1], [5], [5], [0, 1], [0, 0, 0.1]]
    return {"game": {"congestion": {"costs": costs, "groups": [group]}}}


def _make_pricing_game(**prices: int) -> Spec:
    market = {"qualities": [2, 2], "costs": [1, 1], "mu": 0.25, "prices": prices}
    return {"game": {"pricing": market}}


def _make_routing_game(nodes: int) -> Spec:
    """A two-way ring road, with a trip from each node to the far side."""
    ring = range(1, nodes + 1)
    links = [(a, b) for a in ring for b in (a % nodes + 1, (a - 2) % nodes + 1)]
    zones, end = f"<NUMBER OF ZONES> {nodes}\n", "<END OF METADATA>\n"
    network = f"{zones}<NUMBER OF NODES> {nodes}\n<NUMBER OF LINKS> {len(links)}\n{end}"
    network += "".join(f"{a} {b} 100 1 {a} 0.15 4 0 0 1 ;\n" for a, b in links)
    trips = (
        zones + end + "".join(f"Origin {a}\n{(a + nodes // 2) % nodes + 1} : 99;\n" for a in ring)
    )
    files = {"network": network, "trips": trips}
    paths = {name: str(write_temp_file(f"{name}.tntp", text)) for name, text in files.items()}
    return {"game": {"routing": paths}}


def _make_mechanism_game() -> Spec:
    command = [sys.executable, "-m", "bench.python_mechanism"]
    players = [{"count": 2, "actions": {"finite": {"count": 7}}}]
    return {"game": {"mechanism": {"command": command, "players": players}}} | BANDIT


def _make_private_value_auction(levels: int | None = 13, **extra_fields: object) -> Spec:
    values = {"lower": 0, "upper": 1} | ({"levels": levels} if levels else {})
    bids = {"lower": 0, "upper": 1} | ({"count": 27} if levels else {})
    auction = {"price": "second", "private_values": [{"count": 3, "uniform": values}], "bids": bids}
    return {"game": {"auction": auction | extra_fields}}


def _make_state_game(games: list[Spec], **fields: object) -> Spec:
    return {"game": {"states": {"games": [spec["game"] for spec in games], **fields}}}


PLAIN = _make_random_game(7, 7) | make_players(2, "hedge")

# A spec, and the learners to time in it.
_LEARNERS = [
    (
        _make_random_game(7, 7),
        "ada_hedge optimistic_hedge swap_hedge regret_matching_plus fictitious_play best_response",
    ),
    (_make_random_game(7, 7), "m2wu q_learning"),
    (_make_random_game(7, 7) | BANDIT, "epsilon_hedge exp3_ix tsallis_inf q_learning"),
    (_make_random_game(7, 7) | BANDIT, "robust_bandit ucb thompson epsilon_greedy"),
    (
        make_cournot_game(2),
        "mirror_descent optimistic_mirror_descent adaptive_gradient anchored_gradient",
    ),
    (make_cournot_game(2) | BANDIT, "mirror_descent adaptive_bandit probing_gradient barrier"),
]
_NOISES = "gaussian uniform laplace lognormal student_t"
_METRICS = "action frequency strategy dominated distance equilibrium swap_regret cce_gap welfare"
_METRICS += " dynamic_regret exploitability"
_FEEDBACK: list[Spec] = [{"delay": {"min": 0, "max": 5}}, {"loss": 0.3}, {"reveal_actions": True}]


def list_cases() -> dict[str, Spec]:
    auction = {"price": "first", "values": [1, 0.8, 0.6]}
    chain = [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]]
    frozen = {"start": {"uniform": {"lower": 0, "upper": 1}}, "frozen": True}
    all_cases = {
        "Plain: `hedge`, 7 x 7": PLAIN,
        "Game `classic`, 3 x 3": PLAIN | {"game": "shapley"},
        "Game `mixed`": PLAIN | {"game": PLAIN["game"] | {"mixed": True}},
        "Game `congestion`, 3 players": _make_congestion_game(3) | make_players(3, "hedge"),
        "Game `auction`, 3 players, 21 bids": {"game": {"auction": auction}}
        | make_players(3, "hedge"),
        "Game `pricing`, 15 prices": PLAIN | _make_pricing_game(count=15),
        "Game `pricing`, an interval": _make_pricing_game() | make_players(2, "mirror_descent"),
        "Game `kelly`, 3 resources": make_kelly_game(2, 3) | make_players(2, "mirror_descent"),
        "Game `routing`, 5 players": _make_routing_game(5),
        "Game `mechanism`, in Python": _make_mechanism_game(),
        "Private values, 3 bidders, 13 values, 27 bids": _make_private_value_auction(),
        "The same, bandit": _make_private_value_auction() | BANDIT,
        "Budgets, 3 bidders": _make_private_value_auction(None, budgets=[1e4] * 3),
        "States in turn, Cournot": _make_state_game([make_cournot_game(3)] * 2, switch_every=70),
        "States by chance, 7 x 7": _make_state_game([PLAIN] * 3, transitions=chain)
        | make_players(2, "hedge"),
        "The same, observed": _make_state_game([PLAIN] * 3, transitions=chain, observed=True)
        | make_players(2, "hedge"),
        "`stop`": PLAIN | {"stop": {"stable_for": 10**9}},
        "`action_error`": PLAIN | {"action_error": 0.05},
        "`trace`": PLAIN | {"trace": ["action", "payoff"]},
        "A frozen start": PLAIN | {"players": [{"count": 2, "learner": "hedge", **frozen}]},
        "Learner `tit_for_tat`": {"game": "prisoners_dilemma", "feedback": {"reveal_actions": True}}
        | make_players(2, "tit_for_tat"),
    }
    for match, learners in _LEARNERS:
        setting = ", Cournot" * ("cournot" in match["game"]) + ", bandit" * ("feedback" in match)
        for name in learners.split():
            all_cases[f"Learner `{name}`{setting}"] = match | make_players(2, name)
    for name in _NOISES.split():
        all_cases[f"Noise `{name}`"] = PLAIN | {"feedback": {"noise": {name: {"sigma": 1}}}}
    for feedback in _FEEDBACK:
        all_cases[f"Feedback `{next(iter(feedback))}`"] = PLAIN | {"feedback": feedback}
    for name in _METRICS.split():
        target = {"target": [0, 0]} if name == "distance" else {}
        all_cases[f"Metric `{name}`"] = PLAIN | {"metrics": [name]} | target
    for n in (2, 33, 129, 1000):
        all_cases[f"{n:,} actions"] = PLAIN | _make_random_game(n, n)
    all_cases["5 players, 7 actions"] = _make_random_game(*[7] * 5) | make_players(5, "hedge")
    for n in (13, 100):
        all_cases[f"{n} players, congestion"] = _make_congestion_game(n) | make_players(n, "hedge")
        all_cases[f"{n} players, Cournot"] = make_cournot_game(n) | make_players(
            n, "mirror_descent"
        )
    return all_cases
