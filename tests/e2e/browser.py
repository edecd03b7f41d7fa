"""One tab of a headless browser. Tests that use only `Browser`'s methods run in both browsers."""

import base64
import contextlib
import itertools
import json
import socket

import pytest
import websocket

from e2e import chromium, firefox
from e2e.support import TIMEOUT_SECONDS, wait_until

# Both browsers resolve only this name, to loopback. A page treats it as a remote host.
REMOTE_HOSTNAME = "classroom.test"


class Browser(contextlib.ExitStack):
    """Keeps its profile in `directory`. Skips the test if the browser is not on PATH.

    `errors` holds the open page's exceptions and console errors, and `requests` its request URLs.
    A subclass implements the protocol-specific methods that this class calls but does not define.
    """

    def __init__(self, directory):
        super().__init__()
        if not self.launcher.PROGRAM:
            pytest.skip(self.launcher.MISSING_MESSAGE)
        self.errors, self.requests = [], []
        self._request_ids, self._session, self._download_directory = (
            itertools.count(),
            {},
            directory / "downloads",
        )
        self._download_directory.mkdir()
        with contextlib.ExitStack() as stack:
            port, path = self._launch(stack, directory)
            connection = socket.create_connection(("127.0.0.1", port), TIMEOUT_SECONDS)
            self._socket = websocket.create_connection(
                f"ws://127.0.0.1:{port}{path}", socket=connection, suppress_origin=True
            )
            stack.callback(self._socket.shutdown)
            self._attach()
            self.enter_context(stack.pop_all())

    def call(self, method, **params):
        """Sends a command in the browser's protocol, and returns its result."""
        request_id = next(self._request_ids)
        request = {"id": request_id, "method": method, "params": params, **self._session}
        self._socket.send(json.dumps(request))
        while (message := json.loads(self._socket.recv())).get("id") != request_id:
            self._record_event(message.get("method"), message.get("params"))
        assert "error" not in message, message
        return message["result"]

    def open(self, url, width=1280, height=900):
        self.resize(width, height)
        self.errors, self.requests = [], []
        self._navigate(url)
        wait_until(lambda: self.evaluate("document.readyState") == "complete", url)

    def get_texts(self, selector):
        nodes = f"document.querySelectorAll({json.dumps(selector)})"
        return self.evaluate(f"[...{nodes}].map(node => node.textContent)")

    def wait_for_text(self, selector, phrase):
        wait_until(
            lambda: any(phrase in text for text in self.get_texts(selector)),
            f"{phrase} in {selector}",
        )

    def press(self, selector, key="Enter"):
        """Focuses an element and presses a key."""
        self.evaluate(f"document.querySelector({json.dumps(selector)}).focus()")
        self._send_key(key)

    def download(self, selector, path):
        """Presses a button that should save a file of this name, and returns the file's bytes."""
        self.press(selector)
        saved = self._download_directory / path.name
        wait_until(lambda: saved.exists() and saved.stat().st_size, path.name)
        return saved.rename(path).read_bytes()

    def save_screenshot(self, path):
        """Saves the whole page as a PNG."""
        path.write_bytes(base64.b64decode(self._capture_screenshot()["data"]))


class Chromium(Browser):
    """Controls Chromium through the DevTools protocol."""

    launcher = chromium
    KEYS = ("End", "Home", "ArrowLeft", "ArrowUp", "ArrowRight", "ArrowDown")  # Key codes 35-40.

    def _launch(self, stack, directory):
        resolver_rules = (
            f"--host-resolver-rules=MAP {REMOTE_HOSTNAME} 127.0.0.1,"
            "MAP * ~NOTFOUND,EXCLUDE 127.0.0.1"
        )
        arguments = resolver_rules, "--no-proxy-server", "about:blank"
        instance = stack.enter_context(
            chromium.launch(directory, *arguments, timeout=TIMEOUT_SECONDS)
        )
        return instance.devtools_port, instance.devtools_path

    def _attach(self):
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ["Page", "Runtime", "Log", "Network"]:
            self.call(f"{domain}.enable")
        self.call("Security.setIgnoreCertificateErrors", ignore=True)  # Self-signed.
        self.call(
            "Page.setDownloadBehavior", behavior="allow", downloadPath=str(self._download_directory)
        )

    def _record_event(self, *event):
        match event:
            case "Network.requestWillBeSent", {"request": {"url": url}}:
                self.requests.append(url)
            case (
                ("Runtime.exceptionThrown", error)
                | ("Runtime.consoleAPICalled", {"type": "error" | "warning"} as error)
                | ("Log.entryAdded", {"entry": {"level": "error"} as error})
            ):
                self.errors.append(error)

    def _navigate(self, url):
        self.call("Page.navigate", url=url)

    def _send_key(self, key):
        key_fields = (
            {"text": "\r"}
            if key == "Enter"
            else {"windowsVirtualKeyCode": 35 + self.KEYS.index(key)}
        )
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, **key_fields)
        self.call("Input.dispatchKeyEvent", type="keyUp", key=key)

    def _capture_screenshot(self):
        clip = self.call("Page.getLayoutMetrics")["cssContentSize"] | {"scale": 1}
        # Capturing beyond the viewport triggers a new layout.
        exceeds_viewport = clip["height"] > self.evaluate("innerHeight")
        return self.call(
            "Page.captureScreenshot", clip=clip, captureBeyondViewport=exceeds_viewport
        )

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def reload(self):
        self.evaluate("document.body.replaceChildren()")  # So that waits match no stale node.
        self.call("Page.reload")

    def evaluate(self, script):
        """The value of the script's last expression, awaited if it is a promise."""
        reply = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def set_visible(self, visible):
        """Minimises or restores the window."""
        window = self.call("Browser.getWindowForTarget")["windowId"]
        bounds = {"windowState": "normal" if visible else "minimized"}
        self.call("Browser.setWindowBounds", windowId=window, bounds=bounds)
        wait_until(lambda: self.evaluate("document.hidden") != visible, "the window")


def deserialize_value(remote):
    """Converts a WebDriver BiDi remote value to its JSON equivalent."""
    match remote:
        case {"type": "array", "value": items}:
            return [deserialize_value(item) for item in items]
        case {"type": "object", "value": pairs}:
            return {key: deserialize_value(item) for key, item in pairs}
        case {"type": "number", "value": str(special)}:
            return float(special)
    return remote.get("value")


class Firefox(Browser):
    """Controls Firefox through WebDriver BiDi."""

    launcher = firefox
    KEYS = Chromium.KEYS  # Their WebDriver key codes start at U+E010.

    def _launch(self, stack, directory):
        preferences = {
            "network.dns.localDomains": REMOTE_HOSTNAME,
            "browser.download.folderList": 2,
            "browser.download.dir": str(self._download_directory),
        }
        return stack.enter_context(firefox.launch(directory, preferences)), "/session"

    def _attach(self):
        self.call("session.new", capabilities={"alwaysMatch": {"acceptInsecureCerts": True}})
        self._tab = self.call("browsingContext.create", type="tab")
        events = ["log.entryAdded", "network.beforeRequestSent"]
        self.call("session.subscribe", events=events, contexts=[self._tab["context"]])
        self._tab = {"context": self._tab["context"]}

    def _record_event(self, *event):
        match event:
            case "network.beforeRequestSent", {"request": {"url": url}}:
                self.requests.append(url.partition("#")[0])  # A fragment is never sent.
            case "log.entryAdded", {"level": "error" | "warn"} as error:
                self.errors.append(error)

    def _navigate(self, url):
        self.call("browsingContext.navigate", url=url, wait="complete", **self._tab)

    def _send_key(self, key):
        value = chr(0xE006 if key == "Enter" else 0xE010 + self.KEYS.index(key))
        key_actions = [{"type": kind, "value": value} for kind in ("keyDown", "keyUp")]
        keyboard = {"type": "key", "id": "keyboard", "actions": key_actions}
        self.call("input.performActions", actions=[keyboard], **self._tab)

    def _capture_screenshot(self):
        return self.call("browsingContext.captureScreenshot", origin="document", **self._tab)

    def resize(self, width, height):
        size = {"width": width, "height": height}
        self.call("browsingContext.setViewport", viewport=size, **self._tab)

    def reload(self):
        self.call("browsingContext.reload", wait="complete", **self._tab)

    def evaluate(self, script):
        reply = self.call("script.evaluate", expression=script, target=self._tab, awaitPromise=True)
        assert reply["type"] == "success", reply
        return deserialize_value(reply["result"])
