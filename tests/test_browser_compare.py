import shutil
import zipfile

import numpy as np
import pytest
import soundfile
from browsing import click, download, tab
from conftest import tune_notes
from playwright.sync_api import expect

from emo.generation import exports
from emo.paths import cache_dir

pytestmark = pytest.mark.browser


def test_a_folder_of_mood_folders_gives_a_row_each_and_opens_on_the_nearest_pair(visit, folders, studio):
    page = visit()
    tab(page, "Compare")
    moods = folders[0].parent
    page.locator("#set-a-column input[webkitdirectory]").set_input_files(moods)
    expect(page.locator("#set-a .file-preview")).to_contain_text(moods.name)
    page.get_by_label("Reference", exact=True).click()
    page.get_by_role("option", name="Also emopia's quadrants").click()
    click(page, "Compare")
    expect(page.locator("#compare .heat button")).to_have_count(8)
    for folder in folders:
        expect(page.locator("#compare")).to_contain_text(f"{moods.name}/{folder.name} is nearest to emopia-Q")
    nearest = min(studio.fad([moods, "emopia"]), key=lambda pair: pair["scale_free"])
    expect(page.locator("#compare .verdict")).to_contain_text(f"{nearest['a']} and {nearest['b']}")
    expect(page.locator("#compare")).not_to_contain_text("FAD-inf")
    page.locator("#compare .map circle").first.dispatch_event("click")
    expect(page.locator("#compare .clip-player")).to_contain_text(".wav")


def test_compare_gives_a_matrix_for_a_zip_and_keeps_names_as_text(visit, tune, tmp_path):
    markup = "<img src=x onerror=undefinedName()>"
    with zipfile.ZipFile(tmp_path / "moods.zip", "w") as archive:
        for folder, kind, first in ((markup, "bright", 0), ("=dark", "dark", 0), ("more", "dark", 2)):
            for seed in (first, first + 1):
                soundfile.write(tmp_path / "clip.wav", *tune(kind, 3, seed).sound)
                archive.write(tmp_path / "clip.wav", f"{folder}/{seed}.wav")
        archive.writestr("more/broken.mp3", "junk")
    page = visit()
    tab(page, "Compare")
    page.locator("#set-a input[type=file]").set_input_files(tmp_path / "moods.zip")
    expect(page.locator("#set-a .file-preview")).to_be_visible()
    click(page, "Compare")
    expect(page.locator("#compare .heat button")).to_have_count(3)
    expect(page.locator("#compare .heat")).to_contain_text(markup)
    expect(page.locator("#compare .verdict")).to_contain_text("Too few clips")
    expect(page.locator("#compare .error")).to_contain_text("broken.mp3")
    assert "'=dark" in download(page, "Download fad.csv").read_text()
    page.locator("#compare .clips button").first.click()
    expect(page.locator("#compare .clip-player")).to_contain_text(".wav")
    player = page.locator("#compare audio").element_handle()
    page.wait_for_function("player => player.ended", arg=player)
    page.locator("#compare .clips button").first.click()
    page.wait_for_function("player => !player.ended && !player.paused", arg=player)


def test_compare_tells_the_example_sets_apart(visit):
    page = visit()
    tab(page, "Compare")
    page.get_by_role("button", name="Encoders").locator("visible=true").click()
    page.get_by_label("whisper-small-enc").locator("visible=true").uncheck()  # the slowest
    click(page, "Example: joyful against sad")
    expect(page.locator("#compare .verdict")).to_contain_text("Set A and Set B differ by more than chance")
    expect(page.locator("#compare .map .clip")).to_have_count(16)


def add(page, side, *paths):
    page.locator(f"#set-{side} input[type=file]").first.set_input_files(paths)


def test_stop_ends_a_comparison_or_a_save_and_says_so(visit, tmp_path):
    rng = np.random.default_rng()  # so that no cache holds these pieces
    for folder in "ab":
        (tmp_path / "sets" / folder).mkdir(parents=True)
        for number in range(40):
            (tmp_path / f"sets/{folder}/{number}.mid").write_bytes(exports.midi(tune_notes("dark", 10, rng), 0))
    page = visit()
    tab(page, "Compare")
    add(page, "a", shutil.make_archive(tmp_path / "sets", "zip", tmp_path / "sets"))
    expect(page.locator("#set-a")).to_contain_text("Set A: 80 files")
    for job in ("Compare", "Save statistics"):
        click(page, job)
        expect(page.locator("#compare .progress")).to_contain_text(".mid")
        click(page, "Stop")
        expect(page.locator("#compare")).to_contain_text("Stopped.")
        embedded = sum(1 for _ in (cache_dir() / "arrays").rglob("*.val"))
        page.wait_for_timeout(4000)
        assert sum(1 for _ in (cache_dir() / "arrays").rglob("*.val")) <= embedded + 2  # the clip in hand, or the next
        expect(page.locator("#compare .verdict, #compare .progress")).to_have_count(0)


def test_a_flat_folder_counts_without_its_strays_and_new_files_outdate_the_result(visit, folders, tmp_path):
    album = shutil.copytree(folders[0], tmp_path / "album")
    (album / "cover.jpg").write_bytes(b"a picture")
    (tmp_path / "cut-off.zip").write_bytes(b"PK\3\4")
    page = visit()
    tab(page, "Compare")
    page.locator("#set-a-column input[webkitdirectory]").set_input_files(album)
    expect(page.locator("#set-a")).to_contain_text("Set A: 5 files")
    add(page, "b", *folders[1].iterdir(), tmp_path / "cut-off.zip")
    expect(page.locator("#set-b")).to_contain_text("Set B: 6 files")
    click(page, "Compare")
    expect(page.locator("#compare h2")).to_contain_text("between album (5 clips) and Set B (5 clips)")
    expect(page.locator("#compare .error")).to_have_text(
        ["Left out: Set B: cut-off.zip: the zip is damaged or incomplete"]
    )
    expect(page.locator("#compare")).to_contain_text("Scale-free is")
    click(page, "Save statistics")
    expect(page.locator("#set-a-saved")).to_contain_text("Statistics of 5 clips")
    expect(page.locator("#compare .outdated")).to_have_count(0)
    page.locator("#set-a-column input[webkitdirectory]").set_input_files(folders[1])
    expect(page.locator("#set-a")).to_contain_text("Set A: 10 files")
    expect(page.locator("#compare .outdated")).to_have_count(1)
    expect(page.locator("#set-a-saved")).to_be_hidden()


def test_uploads_are_replaced_only_if_the_visitor_agrees(visit, folders):
    page, answers = visit(), [False, False, True]
    page.on("dialog", lambda dialog: dialog.accept() if answers.pop(0) else dialog.dismiss())
    tab(page, "Compare")
    add(page, "a", *folders[0].iterdir())
    expect(page.locator("#set-a")).to_contain_text("Set A: 5 files")
    for name in ("Fill with new pieces", "Example: calm against calm"):
        with page.expect_event("dialog"):
            click(page, name)
        page.wait_for_timeout(1500)
        expect(page.locator("#set-a")).to_contain_text("Set A: 5 files")
    expect(page.locator("#compare .verdict, #compare .progress, #compare .error")).to_have_count(0)
    click(page, "Fill with new pieces")
    expect(page.locator("#set-a")).to_contain_text("Set A: 8 files")
    assert not answers


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_main_button_can_be_read_under_the_pointer(visit, scheme):
    page = visit(color_scheme=scheme)
    tab(page, "Compare")
    button = page.get_by_role("button", name="Compare", exact=True).locator("visible=true").first
    button.hover()
    page.wait_for_timeout(500)
    colours = button.evaluate(
        "b => ['color', 'backgroundColor'].map(key => getComputedStyle(b)[key].match(/\\d+/g).slice(0, 3).map(Number))"
    )
    low, high = np.sort(((np.array(colours) / 255 + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722])
    assert (high + 0.05) / (low + 0.05) > 4.5  # WCAG's AA
