"""Human seats, played in a browser and through the HTTP API that the page uses."""

import json
import re
import secrets
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode, urlsplit

import pytest

from e2e.browser import REMOTE_HOSTNAME
from e2e.http_play import PlayClient, send_request
from e2e.support import ROOT, wait_until

DEMO_SPEC = ROOT / "docker/play/match.yaml"
MARKUP = "<img src=x onerror=alert(1)>"
PHONE_VIEWPORT = {"width": 360, "height": 740}
HUMAN, HEDGE = {"human": True}, {"learner": "hedge", "hosted": True}
SEAT_LINK_PATTERN = r"http\S+/play#\S+"
HISTORY_ROWS = '[aria-label="History"] tbody tr'


@pytest.fixture
def page(browser):
    """The browser, whose page must fit a phone, raise no error and put no token in a URL."""
    yield browser
    fits_viewport = browser.evaluate("document.documentElement.scrollWidth <= innerWidth")
    errors, urls = browser.errors, browser.requests
    browser.open("about:blank")
    assert fits_viewport
    assert [error for error in errors if error.get("source") != "network"] == []
    assert not any("token" in url for url in urls)


def wait_for_link(server, pattern=SEAT_LINK_PATTERN):
    def find_link():
        assert server.popen.poll() is None, server.stderr
        return re.search(f"({pattern})\n", server.stdout)

    return wait_until(find_link, "the link")[1]


def wait_for_teacher_link(server):
    return wait_for_link(server, r"(?<=free seats: )\S+")


class HttpSeatClient(PlayClient):
    def __init__(self, link, token=None, browser_key=None):
        self.browser_key = secrets.token_hex(16) if browser_key is None else browser_key
        scheme, self.host = urlsplit(link)[:2]
        token = link.split("=", 1)[1] if token is None else token
        super().__init__(f"{scheme}://{self.host}", token, {"Hannan-Browser-Key": self.browser_key})

    def request(self, method, path, **query):
        """Sends a request without a body, and returns the HTTP status and the response body."""
        url = f"{self.url}/api/{path}?{urlencode(query)}"
        return send_request(url, method, b"" if method == "POST" else None, self.headers)[:2]

    def wait_for_view(self, condition, name=""):
        """Returns the first summary of all the seat's messages that satisfies `condition`."""

        def poll_view():
            status, text = self.post({"observed": 0}, name=name)
            assert status == 200, text
            if not (messages := json.loads(text)):
                return None
            last = messages[-1]
            view = {
                "seat": messages[0],
                "rounds": [message for message in messages if message["type"] == "feedback"],
                "due": last["round"] if last["type"] == "act" else 0,
                "scores": last["details"]["scores"] if last["type"] == "end" else [],
            }
            return condition(view) and view

        return wait_until(poll_view, "the seat")

    def play(self, round_number, action):
        """With `observed`, the response does not wait for the other seats."""
        self.wait_for_view(lambda view: view["due"] == round_number)
        assert self.post({"round": round_number, "action": [action], "observed": 0})[0] == 200


def create_client_from_page(page, link):
    """Returns an HTTP client with the browser key of `page`."""
    return HttpSeatClient(link, browser_key=page.evaluate("localStorage.browserKey"))


def compute_rps_payoff(own_action, rival_action):
    """The payoff in rock, paper, scissors."""
    return [0, 1, -1][(own_action - rival_action) % 3]


def compute_regret(own_actions, rival_actions):
    best = max(
        sum(compute_rps_payoff(fixed, other) for other in rival_actions) for fixed in range(3)
    )
    return best - sum(map(compute_rps_payoff, own_actions, rival_actions, strict=True))


def make_class_spec(players, rounds):
    game = {"game": "rock_paper_scissors", "feedback": {"reveal_actions": True}}
    return json.dumps(game | {"players": players, "rounds": rounds})


def read_cells(page, row_selector):
    script = "[...document.querySelectorAll({})].map(r => [...r.cells].map(c => c.textContent))"
    texts = page.evaluate(script.format(json.dumps(row_selector)))
    return [[cell.replace("\N{MINUS SIGN}", "-") for cell in row] for row in texts]


def press_button(page, round_number, button):
    page.wait_for_text("#turn", f"Round {round_number} of")
    wait_until(lambda: page.get_texts("fieldset:enabled"), "the controls")
    page.press(f"fieldset {button}")


def type_text(page, text, field_index=0):
    """Replaces the text of a component's input field, one character at a time."""
    wait_until(lambda: page.get_texts("fieldset:enabled"), "the controls")
    page.evaluate(f"""{{
      const field = document.querySelectorAll(".sliders input:not([type=range])")[{field_index}];
      field.focus();
      field.select();
      document.execCommand("delete");
      for (const key of {json.dumps(text)}) document.execCommand("insertText", false, key);
      field.blur();
    }}""")


def test_a_match_is_played_on_a_phone_through_a_reload_and_a_restart(page, hannan):
    server = hannan.serve(DEMO_SPEC, "--set=rounds=6", "--stay")
    link = wait_for_link(server)
    page.open(wait_for_teacher_link(server), **PHONE_VIEWPORT)
    page.wait_for_text(".invitations a", link)
    page.open(link, **PHONE_VIEWPORT)
    own_actions = [0, 0, 1, 2, 0, 1]
    for round_number, action in enumerate(own_actions, 1):
        press_button(page, round_number, f'[data-action="{action}"]')
        page.wait_for_text("#last h3", f"Round {round_number}")
        if round_number == 2:
            page.reload()
        if round_number == 4:
            server.kill()
            page.wait_for_text("#trouble", "Your seat is kept")
            restart_flags = ["--set=rounds=6", "--stay", "--http", urlsplit(link).netloc]
            server = hannan.serve(DEMO_SPEC, *restart_flags, out=server.results.path)
    page.wait_for_text('[aria-label="Scores"]', "hedge")

    labels = page.get_texts("fieldset button")
    history = read_cells(page, HISTORY_ROWS)[::-1]
    assert [labels.index(row[1]) for row in history] == own_actions
    rival_actions = [labels.index(row[2]) for row in history]
    scores = read_cells(page, '[aria-label="Scores"] tbody tr')
    regrets = [float(row[1]) for row in scores]
    assert regrets == [
        compute_regret(own_actions, rival_actions),
        compute_regret(rival_actions, own_actions),
    ]
    table = [row[1:] for row in read_cells(page, '[aria-label="The game"] tbody tr')]
    assert table == [
        [f"{compute_rps_payoff(a, b)}, {compute_rps_payoff(b, a)}" for b in range(3)]
        for a in range(3)
    ]


def test_the_class_link_keeps_its_seat_and_names_stay_text(page, hannan):
    server = hannan.serve_many(
        "--class", hannan.write_file("class.yaml", make_class_spec([HUMAN] * 2, 1))
    )
    link = wait_for_link(server)
    page.open(link, **PHONE_VIEWPORT)
    page.wait_for_text("label", "Your name")
    page.evaluate("document.getElementById('name').value = 'first'")
    page.press("form button")
    page.wait_for_text("#turn", "")
    page.reload()
    rival = HttpSeatClient(link, HttpSeatClient(link).request("POST", "pair")[1])
    rival.wait_for_view(bool, name=MARKUP)
    rival.play(1, 0)
    press_button(page, 1, '[data-action="1"]')
    page.wait_for_text('[aria-label="Scores"]', MARKUP)
    assert page.get_texts("img") == []
    assert rival.wait_for_view(lambda view: view["scores"])["scores"][0]["agent"] == "first"
    page.press("#again")
    page.wait_for_text("label", "Your name")


def scan_qr_codes(page, path):
    """Returns the sorted contents of the QR codes that zbar finds in a screenshot."""
    page.save_screenshot(path)
    command = ["zbarimg", "--quiet", "--raw", "--nodbus", "-Sdisable", "-Sqrcode.enable", path]
    return sorted(subprocess.run(command, capture_output=True, text=True).stdout.split())


def test_a_qr_code_holds_its_link_and_is_drawn_only_where_phones_can_follow(page, hannan, tmp_path):
    class_server = hannan.serve_many("--class", DEMO_SPEC)
    match_server = hannan.serve(hannan.write_file("pair.yaml", make_class_spec([HUMAN] * 2, 1)))
    for server, count in [(class_server, 1), (match_server, 2)]:
        wait_for_link(server, "Only this machine can open these links.*--http 0.0.0.0.*")
        links = [
            link.replace("127.0.0.1", REMOTE_HOSTNAME)
            for link in re.findall(SEAT_LINK_PATTERN, server.stdout)
        ]
        assert len(links) == count
        page.open(wait_for_teacher_link(server))
        page.wait_for_text(".invitations p", "Only this machine can open this link")
        assert page.get_texts(".invitations svg") == []
        page.open(wait_for_teacher_link(server).replace("127.0.0.1", REMOTE_HOSTNAME))
        page.wait_for_text(".invitations a", links[-1])
        assert scan_qr_codes(page, tmp_path / "page.png") == sorted(links)
    page.open(links[0], **PHONE_VIEWPORT)
    page.wait_for_text("h1", "Rock-paper-scissors")


def test_the_live_page_link_is_read_only(page, hannan):
    for server in hannan.serve(DEMO_SPEC), hannan.serve_many("--class", DEMO_SPEC):
        secret, match = wait_for_link(server).split("=")[1], server.results.path.name
        viewer = wait_for_link(server, r"(?<=Live page: )\S+")
        assert (
            secret
            in HttpSeatClient(wait_for_teacher_link(server)).request(
                "GET", "invitations", match=match
            )[1]
        )
        assert HttpSeatClient(viewer).request("GET", "invitations", match=match)[0] == 401
        assert HttpSeatClient(viewer).request("POST", "pair")[0] == 401
        assert HttpSeatClient(viewer).request("GET", "matches")[0] == 200
    page.open(viewer)
    page.wait_for_text(".empty", "No matches yet")
    assert page.get_texts(".invitations *") == []


def read_components(page):
    """Returns the sliders' values, and asserts that the text fields show the same values."""
    values = "[...document.querySelectorAll('[type={}]')].map((input) => Number(input.value))"
    sliders, boxes = (page.evaluate(values.format(kind)) for kind in ("range", "text"))
    assert sliders == pytest.approx(boxes, abs=1e-5)
    return sliders


def play_points(page, hannan, game, moves):
    """Each move is (component index, slider key or number to type, expected point)."""
    players = [HUMAN, {"learner": "mirror_descent", "hosted": True}]
    match = {"game": game, "players": players, "rounds": len(moves)}
    link = wait_for_link(hannan.serve(match, "--stay"))
    page.open(link, **PHONE_VIEWPORT)
    for round_number, (component_index, move, point) in enumerate(moves, 1):
        page.wait_for_text("#turn", f"Round {round_number} of")
        wait_until(lambda: page.get_texts("fieldset:enabled"), "the controls")
        if isinstance(move, str):
            page.press(f".sliders div:nth-child({component_index + 1}) [type=range]", move)
        else:
            type_text(page, str(move), component_index)
        assert read_components(page) == pytest.approx(point, abs=1e-5)
        press_button(page, round_number, "button")
    rounds = create_client_from_page(page, link).wait_for_view(lambda view: view["scores"])[
        "rounds"
    ]
    assert [record["action"][0] for record in rounds] == [pytest.approx(m[2]) for m in moves]


def test_a_box_is_played_to_its_bounds_and_by_typing(page, hannan):
    game = {"cournot": {"intercept": 10, "slope": 1, "costs": [1, 1], "capacities": [4, 4]}}
    play_points(page, hannan, game, [(0, "End", [4]), (0, 1.25, [1.25]), (0, 0, [0])])


def test_a_simplex_keeps_its_sum_whichever_part_moves(page, hannan):
    payoffs = [
        [[compute_rps_payoff(a, b) * sign for b in range(3)] for a in range(3)] for sign in (1, -1)
    ]
    moves = [(0, 0.5, [0.5, 0.25, 0.25]), (1, "Home", [2 / 3, 0, 1 / 3]), (2, "End", [0, 0, 1])]
    moves += [(2, 0.2, [0.4, 0.4, 0.2])]
    play_points(page, hannan, {"normal_form": {"payoffs": payoffs}, "mixed": True}, moves)


def test_sliders_stay_feasible_and_delayed_feedback_is_shown_with_its_source_round(page, hannan):
    overrides = ["--set=players=[{human: true}, {count: 2, learner: mirror_descent, hosted: true}]"]
    overrides += [
        "--set=rounds=3",
        "--set=replicas=1",
        "--set=feedback={kind: bandit, delay: {fixed: 1}}",
    ]
    server = hannan.serve(ROOT / "docker/kelly/match.yaml", *overrides, "--stay")
    link = wait_for_link(server)
    page.open(link, **PHONE_VIEWPORT)
    page.wait_for_text("fieldset", "add up to at most")
    wait_until(lambda: page.get_texts("fieldset:enabled"), "the controls")
    page.evaluate("""for (const slider of document.querySelectorAll("[type=range]")) {
      slider.value = slider.max;
      slider.dispatchEvent(new Event("input"));
    }""")
    for round_number in (1, 2, 3):
        press_button(page, round_number, "button")
        page.wait_for_text("#last h3", f"Round {round_number}")
    view = create_client_from_page(page, link).wait_for_view(lambda view: view["scores"])
    assert view["rounds"][0]["action"][0] == [0, view["seat"]["actions"]["budget"]["total"]]
    page.wait_for_text(HISTORY_ROWS, "never came")
    first = read_cells(page, HISTORY_ROWS)[-1][-1]
    value, note = first.split(" ", 1)
    assert note == "(came in round 2)"
    assert float(value) == pytest.approx(view["rounds"][1]["values"][0], rel=1e-3)


def test_a_long_payoff_vector_is_summarised_by_the_own_and_the_best_payoff(page, hannan):
    own = [[-((k - 6) ** 2)] * 2 for k in range(9)]
    names = [[f"bid {k}" for k in range(9)], ["left", "right"]]
    game = {"normal_form": {"actions": names, "payoffs": [own, [[0, 1]] * 9]}}
    server = hannan.serve({"game": game, "players": [HUMAN, HEDGE], "rounds": 3})
    page.open(wait_for_link(server), **PHONE_VIEWPORT)
    press_button(page, 1, '[data-action="4"]')
    press_button(page, 2, '[data-action="6"]')
    page.wait_for_text("#last h3", "Round 2")
    feedback_texts = [row[-1] for row in read_cells(page, HISTORY_ROWS)]
    assert feedback_texts == ["0, the best", "-4, but bid 6 would have paid 0"]
    assert len(page.get_texts("#last details dd")) == 9


def test_a_bidder_sees_each_value_and_which_feedback_was_lost(page, hannan):
    values = [{"count": 2, "uniform": {"lower": 0, "upper": 1, "levels": 4}}]
    bids = {"lower": 0, "upper": 1, "count": 101}
    auction = {"auction": {"price": "first", "private_values": values, "bids": bids}}
    players = [HUMAN, {"learner": "exp3_ix", "hosted": True}]
    spec = {"game": auction, "feedback": {"kind": "bandit", "loss": 0.5}, "players": players}
    server = hannan.start_match("run", spec | {"rounds": 6, "seed": 1})
    link = wait_for_link(server)
    wait_for_link(
        server, "Only this machine can open these links. For phones, use `hannan serve`.*"
    )
    page.open(link, **PHONE_VIEWPORT)
    shown = []
    for round_number in range(1, 6):
        page.wait_for_text("#turn", f"Round {round_number} of")
        shown += page.get_texts("#turn dd")
        press_button(page, round_number, "button")
    page.wait_for_text("#last h3", "Round 5")
    rounds = create_client_from_page(page, link).wait_for_view(bool)["rounds"]
    assert list(map(float, shown)) == [record["context"][0][0] for record in rounds]
    lost = [record["source_rounds"] == [0] for record in rounds]
    assert set(lost) == {True, False}
    history = read_cells(page, HISTORY_ROWS)[::-1]
    assert [(row[1], row[-1] == "lost") for row in history] == list(zip(shown, lost, strict=True))
    press_button(page, 6, "button")
    page.wait_for_text('[aria-label="Scores"]', "exp3_ix")
    server.expect_success()


@pytest.mark.exclusive
@pytest.mark.parametrize(("rival", "match_count"), [(HUMAN, 15), (HEDGE, 30)])
def test_thirty_people_play_at_once_from_one_link(hannan, rival, match_count):
    spec = hannan.write_file("class.yaml", make_class_spec([HUMAN, rival], 50))
    server = hannan.serve_many("--class", spec, "--set", "rounds=3")
    link = wait_for_link(server)
    # One request first, as the thread sanitizer cannot see how cpp-httplib sets up its statics.
    assert HttpSeatClient(link, "wrong").request("POST", "pair")[0] == 401

    def play_as_student(k):
        status, token = HttpSeatClient(link).request("POST", "pair")
        assert status == 200, token
        client, own_actions = HttpSeatClient(link, token), [k % 3, k // 3 % 3, k // 9 % 3]
        client.wait_for_view(bool, name=f"p{k}")
        for round_number, action in enumerate(own_actions, 1):
            client.play(round_number, action)
        view = client.wait_for_view(lambda view: view["scores"])
        seat = view["seat"]["player"]
        assert [record["action"][0] for record in view["rounds"]] == own_actions
        rival_actions = [record["profile"][1 - seat][0] for record in view["rounds"]]
        score = view["scores"][seat]
        assert (score["agent"], score["regret"]) == (
            f"p{k}",
            compute_regret(own_actions, rival_actions),
        )
        return view["seat"]["match"], seat

    with ThreadPoolExecutor(30) as pool:
        seats = set(pool.map(play_as_student, range(30)))
    assert (len(seats), len({match for match, _ in seats})) == (30, match_count)


def test_a_killed_class_resumes_with_its_seats_and_history(hannan):
    spec = hannan.write_file("class.yaml", make_class_spec([HUMAN, HEDGE], 3))
    server = hannan.serve_many("--class", spec)
    link = wait_for_link(server)
    client = HttpSeatClient(link, HttpSeatClient(link).request("POST", "pair")[1])
    client.play(1, 2)
    before = client.wait_for_view(lambda view: view["due"] == 2)["rounds"]
    server.kill()

    server = hannan.serve_many("--class", spec, "--http", client.host, out=server.results.path)
    assert wait_for_link(server) == link
    status, new_token = HttpSeatClient(link).request("POST", "pair")
    assert status == 200
    assert new_token != client.token
    assert client.wait_for_view(lambda view: view["due"])["rounds"] == before
    client.play(2, 0)
    client.play(3, 1)
    rounds = client.wait_for_view(lambda view: view["scores"])["rounds"]
    assert [record["action"] for record in rounds] == [[2], [0], [1]]


def test_bad_tokens_and_actions_are_refused_and_the_seat_is_kept(hannan):
    link = wait_for_link(hannan.serve(DEMO_SPEC))
    client = HttpSeatClient(link)
    client.wait_for_view(lambda view: view["due"] == 1)
    for token in ("", "wrong", client.token + "0"):
        stranger = HttpSeatClient(link, token)
        for body in {}, {"round": 1, "action": [0]}:
            assert 400 < stranger.post(body)[0] < 500, token
        for call in ("POST", "pair"), ("GET", "invitations"):
            assert 400 < stranger.request(*call)[0] < 500, (token, call)
    assert client.request("GET", "invitations")[0] == 401
    for action in (3, -1, 0.5, float("nan"), "rock", [], [0, 1]):
        assert client.post({"round": 1, "action": [action]})[0] == 400, action
    for round_number, status in (0, 400), (2, 409), ("one", 400):
        assert client.post({"round": round_number, "action": [0]})[0] == status, round_number
    client.play(1, 1)
    assert client.post({"round": 1, "action": [0]})[0] == 409
    view = client.wait_for_view(lambda view: view["rounds"])
    assert view["rounds"][0]["action"] == [1]
    assert "key" not in view["seat"]


def test_a_person_in_a_population_reads_the_instructions_and_sees_only_the_partner(page, hannan):
    hare = {"count": 3, "learner": {"constant": {"action": 1}}, "hosted": True, "group": False}
    spec = {
        "game": {"population": {"game": "stag_hunt", "size": 4}},
        "instructions": f"Hunt together.\n{MARKUP}",
        "feedback": {"kind": "bandit", "reveal_actions": True},
        "players": [hare, HUMAN],
        "rounds": 2,
    }
    page.open(wait_for_link(hannan.serve(spec, "--stay")), **PHONE_VIEWPORT)
    page.wait_for_text(".instructions", MARKUP)
    for round_number, action in enumerate([0, 1], 1):
        press_button(page, round_number, f'[data-action="{action}"]')
        page.wait_for_text("#last h3", f"Round {round_number}")
    assert read_cells(page, HISTORY_ROWS) == [
        ["2", "hare", "hare", "2"],
        ["1", "stag", "hare", "0"],
    ]
    assert "Your partner" in page.get_texts('[aria-label="History"] thead th')
