"""The fixtures and helpers of the browser tests."""

import re

import pytest
from playwright.sync_api import expect
from serving import chromium

TIMEOUT = 180_000
expect.set_options(timeout=TIMEOUT)

# Counts the notes handed to Web Audio, and keeps the loudest sample that reaches the speakers.
LISTEN = """
window.scheduled = 0; window.loudest = 0;
const { start } = AudioBufferSourceNode.prototype, { connect } = AudioNode.prototype;
AudioBufferSourceNode.prototype.start = function (...given) { window.scheduled++; start.apply(this, given); };
AudioNode.prototype.connect = function (to) {
  if (to instanceof AudioDestinationNode) {
    const meter = connect.call(this, new AnalyserNode(this.context)), samples = new Float32Array(2048);
    setInterval(() => { meter.getFloatTimeDomainData(samples); loudest = Math.max(loudest, ...samples); }, 50);
  }
  return connect.call(this, to);
};
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def visit(browser, server):
    """Opens pages, and fails the test if one throws or asks another host for anything."""
    contexts, faults = [], []

    def open_page(url=server, **options):
        contexts.append(context := browser.new_context(**{"viewport": {"width": 1280, "height": 900}} | options))
        context.route(re.compile(f"^(?!{re.escape(server)})http"), lambda r: (faults.append(r.request.url), r.abort()))
        context.add_init_script(LISTEN)
        page = context.new_page()
        page.set_default_timeout(TIMEOUT)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.goto(url)
        page.locator("#stage .plane").wait_for()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


def click(page, name):
    page.get_by_role("button", name=name, exact=True).locator("visible=true").first.click()


def tab(page, name):
    page.get_by_role("tab", name=name).click()


def download(page, name):
    with page.expect_download() as started:
        page.get_by_text(name, exact=True).first.click()
    return started.value.path()


def newest(page):
    return page.locator(".takes li").first
