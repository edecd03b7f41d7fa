"""The leaderboard, in a browser, while real tournaments are played."""

import base64
import csv
import json
import re
import shlex
from collections import defaultdict
from statistics import fmean
from urllib.parse import urlsplit

import pytest

from e2e.specs import DILEMMA
from e2e.support import BINARY, wait_until

MARKUP = "<img src=x onerror=alert(1)>"
AGENT_COMMAND = f"{shlex.quote(str(BINARY))} agent -q --learner hedge"
GAMES = [{"game": game, "rounds": 10, "replicas": 4} for game in (DILEMMA, "stag_hunt")]
LINK_SELECTOR = "nav a:not([hidden])"


@pytest.fixture
def page(browser):
    """The browser, whose page must raise no error and show no error banner."""
    yield browser
    error_banners, errors = browser.get_texts("#trouble p"), browser.errors
    browser.open("about:blank")
    assert error_banners == []
    assert [error for error in errors if error.get("source") != "network"] == []


def start_tournament_with_links(hannan, commands, *arguments, out=None, **fields):
    """Returns the server, the teacher's link and the class's."""
    rows = "".join(f"{name},{command}\n" for name, command in commands.items())
    hannan.write_file("class.csv", f"name,command\n{rows}")
    rules = {"roster": "class.csv", "baselines": [{"learner": "fictitious_play"}], "games": GAMES}
    server = hannan.start_match(
        "tournament", rules | fields, "--listen", "127.0.0.1:0", *arguments, out=out
    )
    server.address  # noqa: B018 (waits for it, or fails with the server's error)
    wait_until(lambda: server.stdout.count("#token=") == 2, "the links")
    return server, *re.findall(r"http\S+#token=\w+", server.stdout)


def read_entrant_tokens(server):
    wait_until(lambda: "entrants.csv" in server.stdout, "the tokens")
    with (server.token_directory / "entrants.csv").open(newline="") as rules:
        return {row["name"]: row["token"] for row in csv.DictReader(rules)}


def read_column(page, selector):
    return page.get_texts(f".standings tbody {selector}")


def parse_numbers(text):
    return [
        float(number_text)
        for number_text in re.findall(r"-?\d+\.?\d*", text.replace("\N{MINUS SIGN}", "-"))
    ]


def test_the_class_follows_a_tournament_to_its_standings(page, hannan, tmp_path):
    server, teacher_link, class_link = start_tournament_with_links(
        hannan, {"Team 1": AGENT_COMMAND, MARKUP: ""}, "--stay"
    )
    page.open(class_link, width=360)
    page.wait_for_text(".headline dd", "4 of 12")  # Two games in two seats, for one pair of three.
    assert page.get_texts(LINK_SELECTOR) == ["Leaderboard"]
    last = [read_column(page, cell)[-1] for cell in (".rank", "th", ".state", ".payoff")]
    assert last == ["\N{EN DASH}", MARKUP, "absent", "\N{EN DASH}"]

    hannan.start_agent(server, env={"HANNAN_TOKEN": read_entrant_tokens(server)[MARKUP]})
    page.wait_for_text("h1 .tag", "complete")
    wait_until((server.results.path / "head_to_head.csv").exists, "the results")
    for name in ("leaderboard.csv", "head_to_head.csv"):
        saved = page.download(f'[aria-label="Download {name}"]', tmp_path / name)
        wait_until(lambda: saved == server.results.read_bytes(name), name)  # noqa: B023
    rows = server.results.read_rows("leaderboard.csv")
    names = [row["entrant"] for row in rows]
    assert read_column(page, "th") == names
    assert read_column(page, ".count") == ["8", "0", "0"] * 3
    for metric, tolerance in [("payoff", 0.00051), ("regret", 0.051)]:
        for text, row in zip(read_column(page, f".{metric}"), rows, strict=True):
            mean, high = float(row[metric]), float(row[f"{metric}_high"])
            assert parse_numbers(text) == pytest.approx([mean, high - mean], abs=tolerance)

    for text, row in zip(read_column(page, ".rank"), rows, strict=True):
        ranks = [int(row[key]) for key in ("rank", "best_rank", "worst_rank")]
        assert parse_numbers(text) == (ranks if ranks[1] < ranks[2] else ranks[:1])
    scores = [parse_numbers(text)[0] for text in page.get_texts(".scores td")]
    means = [fmean(pair_values) for pair_values in zip(scores[::2], scores[1::2], strict=True)]
    assert means == pytest.approx([float(row["payoff"]) for row in rows], abs=0.00051)

    seatings = defaultdict(list)  # Both seatings have the same number of matches.
    for row in server.results.read_rows("head_to_head.csv"):
        if row["game"] == "1":
            seatings[row["entrant"], row["opponent"]].append(row)
    head_to_head = {
        pair: [
            fmean(float(row[key]) for row in pair_values) for key in ("payoff", "opponent_payoff")
        ]
        for pair, pair_values in seatings.items()
    }
    page.press("#game-1")
    cells = [value for text in page.get_texts(".matrix td") for value in parse_numbers(text)]
    assert cells == pytest.approx(
        [head_to_head[a, b][0] for a in names for b in names if a != b], abs=0.0051
    )
    page.press('.matrix [tabindex="0"]')
    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "ArrowLeft"):  # The third stops at the edge.
        page.press(":focus", key)
    entrant_pattern = r"(.*) \(seats 0, 1\)"
    caption = re.fullmatch(
        rf"{entrant_pattern} earned (\S+) and {entrant_pattern} (\S+), over 2 matches\.",
        *page.get_texts("#duel"),
    )
    assert (caption[1], caption[3]) == (names[2], names[0])
    payoffs = [float(caption[2]), float(caption[4])]
    assert payoffs == pytest.approx(head_to_head[names[2], names[0]], rel=0.001)
    assert page.get_texts("img") == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    page.evaluate("location.hash = '#/matches'")
    wait_until(lambda: page.evaluate("location.hash") == "#/leaderboard", "the leaderboard")
    page.evaluate(f"location.hash = {json.dumps(urlsplit(teacher_link).fragment)}")
    page.wait_for_text(LINK_SELECTOR, "All matches")
    page.wait_for_text("h1", "Leaderboard")
    page.press("#to-matches")
    page.wait_for_text("h1", "Matches")


def test_variants_are_named_by_what_differs_and_reveal_no_payoff(page, hannan):
    def make_market(slope):
        return {"cournot": {"intercept": 9, "slope": slope, "costs": [1, 1], "capacities": [4, 4]}}

    noisy = [{"feedback": {"noise": {"gaussian": {"sigma": sigma}}}} for sigma in (0.5, 2)]
    games = [GAMES[1] | noise for noise in noisy]
    games += [GAMES[1] | {"game": make_market(slope)} for slope in (1.25, 1.75)]
    _, _, class_link = start_tournament_with_links(
        hannan, {"Team 1": "", "Team 2": ""}, games=games, baselines=[]
    )
    page.open(class_link)
    page.wait_for_text(".headline p", "Stag hunt")
    assert page.get_texts(".headline p")[0].split(" · ") == [
        "Stag hunt (sigma 0.5)",
        "Stag hunt (sigma 2)",
        "Cournot market (slope A)",
        "Cournot market (slope B)",
    ]


def open_mock_leaderboard(page, hannan, leaderboard):
    """Opens the page, and mocks its API responses with `leaderboard`."""
    _, _, class_link = start_tournament_with_links(hannan, {"Team 1": "", "Team 2": ""})
    page.open(class_link, width=375)
    page.wait_for_text("h1", "Leaderboard")
    page.evaluate(f"window.fetch = async () => Response.json({json.dumps(leaderboard)})")
    page.wait_for_text(".standings", leaderboard["standings"][0]["name"])


def test_rank_ranges_scores_by_game_and_failures_are_shown(page, hannan):
    def make_standing(name, rank, best, worst, games, **extra_fields):
        ranks = {"rank": rank, "best_rank": best, "worst_rank": worst}
        entrant = {"name": name, "state": "finished", "payoff": {"mean": 4 - rank}}
        return entrant | ranks | {"games": games} | extra_fields

    reason = f"SyntaxError: {MARKUP}\n{'x' * 200}"
    standings = [
        make_standing("Sure", 1, 1, 1, [{"mean": 2, "margin": 0.5}, {"mean": 400}]),
        make_standing("Lucky", 2, 2, 3, [{}, {"mean": 30}]),  # JSON leaves out a mean of 0.
        make_standing("Broken", 3, 2, 3, [{"mean": 1}, {"mean": "NaN"}], failure=reason),
    ]
    open_mock_leaderboard(
        page, hannan, {"games": ["Small", MARKUP], "matches": 6, "standings": standings}
    )
    assert read_column(page, ".rank") == ["1", "2 (2\N{EN DASH}3)", "3 (2\N{EN DASH}3)"]
    assert read_column(page, "[data-rank]") == ["1"]  # Only a certain rank is highlighted.
    assert page.get_texts(".scores thead th") == ["Entrant", "Small", MARKUP]
    scores = [parse_numbers(text) for text in page.get_texts(".scores td")]
    assert scores == [[2, 0.5], [400], [0], [30], [1], []]
    assert page.get_texts(".failures tbody :is(th, td)") == ["Broken", reason]
    assert page.get_texts("img") == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


# The mean brightness of a strip four pixels wide at an element's right edge, in a screenshot.
EDGE_BRIGHTNESS_SCRIPT = """async (selector, png) => {
  const image = Object.assign(new Image(), { src: `data:image/png;base64,${png}` });
  await image.decode();
  const { right, top } = document.querySelector(selector).getBoundingClientRect();
  const pen = new OffscreenCanvas(image.width, image.height).getContext("2d");
  pen.drawImage(image, 0, 0);
  const { data } = pen.getImageData(right - 6, scrollY + top + 10, 4, 10);
  return data.filter((_, i) => i % 4 < 3).reduce((sum, x) => sum + x) / 120;
}"""


def test_a_table_that_scrolls_has_a_shadow_until_its_end(page, hannan, tmp_path):
    names = [f"Team {number}" for number in range(12)]
    standings = [{"name": name, "payoff": {"mean": 1}, "games": [{}] * 12} for name in names]
    matchup = {"entrant": names[0], "opponent": names[1], "matches": 1, "payoff": 1}
    open_mock_leaderboard(
        page, hannan, {"games": names, "standings": standings, "head_to_head": [matchup]}
    )
    page.resize(680, 2500)

    def measure_edge_brightness(selector):
        page.save_screenshot(tmp_path / "page.png")
        png = base64.b64encode((tmp_path / "page.png").read_bytes()).decode()
        return page.evaluate(f"({EDGE_BRIGHTNESS_SCRIPT})('{selector}', '{png}')")

    for selector in ".matrix", ".scores .scroll":
        assert measure_edge_brightness(selector) < 215
        page.evaluate(f"document.querySelector('{selector}').scrollLeft = 10000")
        assert measure_edge_brightness(selector) > 250


def test_head_to_head_pools_the_seats_or_shows_one(page, hannan):
    def make_matchup_rows(first, second, matches, payoffs, game=0):
        """`first` has seat 0, which is omitted from the JSON as a default value."""
        sides = [(first, second, payoffs, "opponent_seat"), (second, first, payoffs[::-1], "seat")]
        return [
            {"game": game, "entrant": entrant, "opponent": opponent, "matches": matches}
            | {"payoff": own, "opponent_payoff": other, in_seat_one: 1}
            for entrant, opponent, (own, other), in_seat_one in sides
        ]

    head_to_head = make_matchup_rows("Fox", "Hen", 3, (4, 1)) + make_matchup_rows(
        "Hen", "Fox", 1, (5, 8)
    )
    head_to_head += make_matchup_rows("Fox", "Hen", 1, (7, 6), game=1)
    standings = [{"name": name, "state": "finished"} for name in ("Fox", "Hen")]
    open_mock_leaderboard(
        page,
        hannan,
        {"games": ["Turns", "Roles"], "standings": standings, "head_to_head": head_to_head},
    )

    def read_cells():
        return [parse_numbers(text) for text in page.get_texts(".matrix td")]

    def read_caption():
        page.press('.matrix [tabindex="0"]')
        return page.get_texts("#duel")[0]

    assert read_cells() == [[], [(3 * 4 + 8) / 4], [(3 * 1 + 5) / 4], []]
    assert read_caption() == "Fox (seats 0, 1) earned 5 and Hen (seats 0, 1) 2, over 4 matches."
    page.press("#seat-1")
    assert read_cells() == [[], [8], [1], []]
    assert read_caption() == "Fox (seat 1) earned 8 and Hen (seat 0) 5, over 1 match."
    page.press("#game-1")
    assert read_cells() == [[], [], [6], []]
    assert page.get_texts(".failures *, .scores *") == []


def test_an_entrants_token_opens_the_practice_page(page, hannan):
    server, _, class_link = start_tournament_with_links(
        hannan, {"Team 1": "", "Team 2": ""}, "--practice"
    )
    page.open(f"{class_link.split('#')[0]}#token={read_entrant_tokens(server)['Team 2']}")
    page.wait_for_text("h1", "Practice")
    assert page.get_texts(".standings thead th") == ["Entrant", "State"]
    states = dict(zip(read_column(page, "th"), read_column(page, ".state"), strict=True))
    assert states == {"Team 1": "absent", "Team 2": "absent", "fictitious_play": "baseline"}
    assert page.get_texts(LINK_SELECTOR) == ["Leaderboard"]
    assert page.get_texts("progress, .files button, .matrix td") == []
