"""The page in Chromium, with real clicks and mouse moves sent over its DevTools pipe."""

import itertools
import json
import os
import shutil
import subprocess
import time

import pytest

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-extensions --remote-debugging-pipe "
    "--window-size=1200,900"
)
HOSTILE = "</script><b>%{x}</b> & <img src=x onerror=alert(1)>"


class Browser:
    def __init__(self, profile):
        flags = [
            *FLAGS.split(),
            f"--user-data-dir={profile}",
            "--host-resolver-rules=MAP * ^NOTFOUND",
        ]
        flags += ["--no-sandbox"] * (os.geteuid() == 0)
        # Chromium reads commands from descriptor 3, and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", CHROMIUM]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        self.process = subprocess.Popen([*command, *flags], **pipes)
        self.events, self._ids, self._unread, self._session = [], itertools.count(1), b"", {}
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")

    def call(self, method, **params):
        message = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        while (answer := self._receive()).get("id") != message["id"]:
            self.events.append(answer)
        assert "error" not in answer, answer
        return answer["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            chunk = self.process.stdout.read(1 << 20)
            assert chunk, "Chromium ended"
            self._unread += chunk
        text, _, self._unread = self._unread.partition(b"\0")
        return json.loads(text)

    def value(self, script):
        return self.call("Runtime.evaluate", expression=script, returnByValue=True)["result"].get(
            "value"
        )

    def wait_for(self, script):
        for _ in range(1200):
            if found := self.value(script):
                return found
            time.sleep(0.1)
        pytest.fail(f"never true: {script}")

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        self.wait_for(f"location.href == '{path.as_uri()}' && document.readyState == 'complete'")

    def texts(self, selector):
        visible = f"[...document.querySelectorAll({selector!r})].filter(e => e.checkVisibility())"
        return self.value(f"{visible}.map(e => e.textContent)")

    def hover(self, selector):
        x, y = self.value(f"""{{
            const found = document.querySelector({selector!r});
            found.scrollIntoView({{block: "center"}});
            const box = found.getBoundingClientRect();
            [box.x + box.width / 2, box.y + box.height / 2] }}""")
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
        return {"x": x, "y": y}

    def click(self, selector):
        place = self.hover(selector)
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def problems(self):
        """Errors of any kind, and every request that left the page."""
        kinds = ("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening")
        requests = (e["params"].get("request", {}).get("url", "") for e in self.events)
        outside = [url for url in requests if url and not url.startswith("data:")][1:]
        return [event for event in self.events if event.get("method") in kinds] + outside

    def close(self):
        self.process.stdin.close()  # which ends it
        try:
            self.process.wait(30)
        finally:
            self.process.kill()


@pytest.fixture
def browser(tmp_path):
    if CHROMIUM is None or os.name != "posix":
        end = pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip
        end("Chromium is not installed")
    yield (started := Browser(tmp_path / "profile"))
    started.close()


def test_a_page_of_200_groups_answers_sorts_filters_and_has_live_curves(lab, browser, monkeypatch):
    monkeypatch.setattr("rlexp.reports.charts.draw_charts", lambda subject: [])
    names = [HOSTILE, *(f"g{k}" for k in range(1, 200))]
    for k, name in enumerate(names):
        curve = [{"steps": s, "wall_seconds": s, "train/return": 7 - k} for s in (0, 500, 1000)]
        settings, gain = {"variant": name, "agent.lr": k}, 100 - (k * 7) % 200
        lab.run(settings, gain=gain, score=-k, progress=curve, cases=("a",))
    lab.report("figures=true")
    browser.open(lab.root / "report/index.html")

    assert browser.texts(".answer")[0].startswith(
        f"toy: {HOSTILE} has the best mean Return on test"
    )
    assert browser.value("document.querySelector('.answer').getBoundingClientRect().bottom") < 400

    table = "section:first-of-type table"
    for expected in (range(100, -100, -1), range(-99, 101)):
        browser.click(f"{table} th:nth-child(5) button")
        assert list(map(float, browser.texts(f"{table} td:nth-child(6)"))) == list(expected)

    def wait_for_lines(count):
        browser.hover(".plots")
        browser.wait_for(f"document.querySelectorAll('.plot .js-line').length == {count}")

    wait_for_lines(8)
    browser.hover(".plot .js-line")
    tip = browser.wait_for("document.querySelector('.hovertext')?.textContent")
    assert tip == f"{HOSTILE}7at 500; seeds: 1"
    browser.click(".legend label")
    wait_for_lines(7)
    assert browser.value("document.querySelector('.plot').data.map(t => t.name)") == names[1:8]

    browser.click("#filter")
    browser.call("Input.insertText", text="g15")
    matching = [name for name in names if "g15" in name]
    assert sorted(browser.texts(f"{table} td:first-child")) == sorted(matching)
    browser.click(".curves button")
    wait_for_lines(len(matching))
    assert browser.problems() == []
