"""`track` without a box: the page on the first frame, in headless Chromium."""

import csv
import os
import pty
import re
import subprocess

import pytest
from browser import ADDRESS, CHROMIUM, PHONE, chromium, drag, expect, fits, on_screen, opened, row
from node_rig import Orbits, Program, wait_for
from recordings import COMMAND, write_video

from ssr_tracking_ros import Box

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")
SCENE, SIZE = Orbits(320, 240), (320, 240)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def track(tmp_path):
    images = [SCENE.image(number) for number in range(3)]
    images[0][:50, :50] = 0
    return *COMMAND, "track", str(write_video(tmp_path / "clip.mkv", images)), "-o", str(tmp_path / "run.csv")


def test_a_tap_and_a_drag_on_a_phone_choose_the_targets(browser, track, tmp_path):
    opener = tmp_path / "opener"
    opener.write_text(f'#!/bin/sh\necho "open $1" > {tmp_path}/opened\n')
    opener.chmod(0o755)
    with Program(*track, env={**os.environ, "DISPLAY": ":99", "BROWSER": str(opener)}) as program:
        log = tmp_path / "opened"
        address = wait_for(lambda: log.exists() and ADDRESS.search(log.read_text()), "the browser", 120)[1]
        assert address in program.output
        with opened(browser, address, PHONE) as page:
            expect(page.locator("#accept")).to_be_disabled()
            drag(page, Box(10, 10, 25, 25), SIZE, finger=True)
            expect(page.locator("#reply")).to_contain_text("blank")
            drag(page, SCENE.box(0, 3), SIZE, finger=True)
            page.touchscreen.tap(*on_screen(page, SCENE.box(0, 0).centre, SIZE))
            drag(page, SCENE.box(0, 2), SIZE, finger=True)
            row(page, "3").get_by_text("Correct").tap()
            drag(page, SCENE.box(0, 1), SIZE, finger=True)
            expect(page.locator("#leave")).to_be_hidden()
            row(page, "1").get_by_text("Remove").tap()
            expect(page.locator("#targets li")).to_have_count(2)
            assert fits(page)
            page.locator("#accept").tap()
            expect(page.locator("#link")).to_have_text("Finished")
        assert program.process.wait(120) == 0, program.output
        assert len(re.findall("--box", program.output)) == 2
    with (tmp_path / "run.csv").open() as table:
        tapped, dragged = [Box(*(float(each[name]) for name in Box._fields)) for each in csv.DictReader(table)][:2]
    assert tapped.overlap(SCENE.box(0, 0)) > 0.5
    assert dragged == pytest.approx(SCENE.box(0, 1), abs=1)


def test_over_ssh_the_address_is_printed_and_cancelling_writes_nothing(browser, track, tmp_path):
    screenless = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    ours, theirs = pty.openpty()
    with open(ours) as terminal, subprocess.Popen(track, stderr=theirs, env=screenless) as process:
        os.close(theirs)
        try:
            address = next(filter(None, map(ADDRESS.search, terminal)))[1]
            assert "ssh -L" in terminal.readline()
            with opened(browser, address) as page:
                drag(page, SCENE.box(0), SIZE)
                expect(row(page, "1")).to_be_visible()
                page.locator("#cancel").click()
                assert process.wait(60) == 1
        finally:
            process.kill()
    assert not (tmp_path / "run.csv").exists()
