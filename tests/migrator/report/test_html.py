import errno
import re
from dataclasses import replace
from pathlib import Path

import pytest

from migrator.findings import MigrateError
from migrator.mlagents.agent_shape import AgentShape, Sensor
from migrator.report import write_html
from migrator.report.drawing import observation_links
from tests.migrator.report.browser import seen_in
from tests.migrator.report.plans import FACTS, busy_plan, clean_plan, hostile_plan, missing_models

AS_A_READER = """
const [page, long, hostile] = document.querySelectorAll("article");
const form = page.querySelector("form");
const visible = (selector) => [...page.querySelectorAll(selector)].filter((found) => found.checkVisibility());
const rowsWith = (name, value) => {
  form.reset();
  form.elements[name].value = value;
  form.elements[name].dispatchEvent(new Event("input", { bubbles: true }));
  return visible(".agent").map((row) => `${row.cells[0].innerText} ${row.cells[1].innerText}`);
};
const seen = {
  marked: visible(".box.mismatch span").map((box) => box.innerText),
  byText: rowsWith("text", "LIMPER arena"),
  bySensor: rowsWith("text", "rays").length,
  byLine: [412, 400, 41].map((line) => rowsWith("text", `Arena.unity:${line}`)),
  byStatus: rowsWith("status", "unverified"),
  byBackend: rowsWith("backend", "gpu:ok"),
  counter: form.querySelector("output").value,
  unknownBeforeClick: visible(".box.unknown").length,
  unknownAfterClick: (visible(".agent")[1].click(), visible(".box.unknown").length),
  diff: [...page.querySelectorAll(".removed, .added")].map((line) => line.textContent),
  hostileName: hostile.querySelector(".agent button").innerText,
  injected: document.querySelectorAll("article img, article script").length,
};
const shown = (selector) => [...long.querySelectorAll(selector)].filter((found) => found.checkVisibility());
const texts = (selector) => shown(selector).map((found) => found.innerText);
seen.counts = [...texts("nav a:first-child"), ...texts(".tally")];
seen.known = texts("[data-label=Status]");
seen.shortened = [shown(".named > li").length, shown(".members li").length, texts(".rest")];
shown(".rest").forEach((button) => button.click());
long.querySelectorAll("details").forEach((found) => { found.open = true; });
seen.whole = [shown(".named > li").length, shown(".named .places li").length, shown(".members li").length];
return seen;
"""


def long_plan(root):
    """Many missing models, and many agents whose mismatch the baseline hides."""
    plan = replace(clean_plan(root), findings=missing_models(14))
    known = replace(plan.agents[0], mismatched=("Vector", "obs_1"), hidden_errors=("observation-mismatch",))
    plan.agents = [replace(known, line=line) for line in range(20)]
    return plan


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    """What a reader sees in a real browser while using the page."""
    folder = tmp_path_factory.mktemp("page")
    page = folder / "report.html"
    write_html([busy_plan(folder / "a"), long_plan(folder / "c"), hostile_plan(folder / "b")], "check", page)
    return seen_in(page, AS_A_READER)


def test_a_mismatch_is_marked_on_opening_the_page(seen):
    assert seen["marked"] == ["Vector", "obs_1"]


def test_agents_are_filtered(seen):
    assert seen["byText"] == ["Walk failed"]
    assert seen["byStatus"] == ["See unverified"]
    assert seen["byBackend"] == ["Walk failed", "See unverified", "Walk ok"]
    assert seen["counter"] == "5 of 6 agents"


def test_the_filter_finds_a_sensor_and_a_whole_line_number(seen):
    assert seen["bySensor"] == 4
    assert seen["byLine"] == [["Walk failed"], ["Walk failed"], []]


def test_a_long_list_says_how_much_more_it_holds(seen):
    assert seen["shortened"] == [6, 6, ["Show 8 more", "Show 14 more"]]


def test_the_counts_are_those_of_what_is_listed(seen):
    assert seen["counts"] == ["Findings 14 errors", "14 errors in 28 places"]
    assert seen["whole"] == [14, 28, 20]


def test_an_agent_with_hidden_errors_is_not_shown_as_ok(seen):
    assert seen["known"][0] == "known errors"


def test_a_click_unfolds_an_agent(seen):
    assert (seen["unknownBeforeClick"], seen["unknownAfterClick"]) == (0, 1)


def test_the_diff_is_there(seen):
    assert seen["diff"] == ["-m_InferenceDevice: 0", "+m_InferenceDevice: 2"]


def test_names_stay_text(seen):
    assert seen["hostileName"].startswith("<img src=x")
    assert seen["injected"] == 0


def test_the_page_refers_to_nothing_outside_itself(tmp_path):
    write_html([busy_plan(tmp_path)], "check", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "3.0e-07 over 16 steps" in page
    assert not re.search(r'src=|href="[^#]|url\(|@import', page)


def test_a_page_that_cannot_be_written_is_a_clear_error(tmp_path):
    with pytest.raises(MigrateError, match="Give --html another file"):
        write_html([clean_plan(tmp_path)], "check", tmp_path)


@pytest.mark.parametrize(
    ("inputs", "fed", "wanted"),
    [
        (["visual", "vector"], ("visual", "vector", "vector"), [(["Eye"], "visual"), (["Rays", "Vector"], "vector")]),
        (["obs_0", "obs_1"], ("obs_0", "obs_1", None), [(["Eye"], "obs_0"), (["Rays"], "obs_1"), (["Vector"], None)]),
    ],
)
def test_sensors_are_drawn_into_the_inputs_that_they_feed(tmp_path, inputs, fed, wanted):
    sensors = tuple(Sensor(name, "", size, "") for name, size in [("Eye", (8, 8, 3)), ("Rays", (5,)), ("Vector", (2,))])
    agent = replace(clean_plan(tmp_path).agents[0], shape=AgentShape(sensors, ()), model_inputs=fed)
    links = observation_links(agent, replace(FACTS, observations=dict.fromkeys(inputs, (1,))))
    assert [([box.name for box in link.agent], link.model and link.model.name) for link in links] == wanted


def test_a_full_disk_leaves_no_half_page(tmp_path, monkeypatch):
    def write_half(file, page, **_options):
        file.write_bytes(page[:100].encode())
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_text", write_half)
    with pytest.raises(MigrateError, match="No space left"):
        write_html([busy_plan(tmp_path)], "check", tmp_path / "report.html")
    assert (tmp_path / "report.html").read_bytes() == b""
