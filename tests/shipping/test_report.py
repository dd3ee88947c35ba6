import base64
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn.metrics import roc_curve

from exactlogit import InputError, select
from exactlogit.report import plots
from exactlogit.report.figures import page_axes


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.text += text


def drawn_text(link):
    svg = base64.b64decode(link.removeprefix("data:image/svg+xml;base64,"))
    return "".join(ElementTree.fromstring(svg).itertext())


def test_the_report_stands_alone_and_keeps_names_as_text(awkward, tmp_path):
    result = select(awkward, "y", k=4, top=3, include=awkward.columns[1])
    options = {
        "solver_options": {"CSAppAuth": "hunter2", "LICENSEID": 271828182, "presolve": "off"}
    }
    result.report(tmp_path / "report.html", firth=True, options=options)
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    notebook = Page(result._repr_html_())
    for shown in (page, notebook):
        assert not shown.tags & {"script", "b", "i", "link"}
        assert "\x1b" not in shown.text
        assert all(name in shown.text for name in result.coef if name.isprintable())
        assert all(f"{model.objective:.4f}" in shown.text for model in result.top)
    assert str(result.problem.rules[0]) in page.text
    assert "presolve=off" in page.text
    assert "hunter2" not in page.text
    assert "271828182" not in page.text
    assert len(page.links) == 6
    drawn = "".join(map(drawn_text, page.links))
    assert "<b>income</b> {0}" in drawn
    assert "Süd $x^{$" in drawn


def test_a_stopped_run_is_not_called_proven(loans, tmp_path):
    result = select(loans, "y", k=2, time_limit=0)
    result.report(tmp_path / "report.html")
    assert result.status == "time_limit"
    assert "not proven best" in Page((tmp_path / "report.html").read_text(encoding="utf-8")).text


@pytest.mark.filterwarnings("ignore:Values outside the training range")
def test_the_plots_draw_the_numbers(loans):
    train, test = loans[:300], loans[300:]
    result = select(train, "y", k=3)
    curve = plots.plot_roc(result, test, ax=page_axes()).lines[-1].get_xydata().T
    expected = roc_curve(test.y, result.predict_proba(test), drop_intermediate=False)[:2]
    assert curve == pytest.approx(np.array(expected))
    *_, objective, bound = plots.plot_proof(result, ax=page_axes()).lines
    assert [*objective.get_ydata(), *bound.get_ydata()] == [result.objective, result.bound]
    age = plots.plot_coefficients(result, ax=page_axes()).lines[0]
    assert age.get_xdata() == pytest.approx([result.coef["age"] * train.age.std(ddof=0)])


def test_without_matplotlib_a_report_is_refused_before_the_search(command, loans, monkeypatch):
    loans.to_csv("loans.csv", index=False)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    conflict = ["--include", "age", "--exclude", "age"]
    with pytest.raises(InputError, match="pip install matplotlib"):
        command("fit", "loans.csv", "--target", "y", *conflict, "--report", "report.html")
    assert "<table" in select(loans, "y")._repr_html_()
