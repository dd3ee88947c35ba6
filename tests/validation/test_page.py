"""What the report says of the model, and the plots of a loaded one."""

import html
import re

import numpy as np
import pytest
import statsmodels.api as sm

from exactlogit import InputError, evaluate, load_model, select, validate
from exactlogit.report import plots
from exactlogit.report.figures import page_axes

pytestmark = pytest.mark.filterwarnings("ignore::exactlogit.ScoringWarning")
FIT = {"formula": "default ~ spline(age, 3) + income + housing", "missing": "impute", "k": 3}


@pytest.fixture
def undrawn(monkeypatch):
    """The tables are what is read here, and drawing takes most of a report's time."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)


def rows_of(path):
    """The cells of each table row, under its first one. An earlier table wins."""
    rows = re.findall(r"<tr>(.*?)</tr>", path.read_text("utf-8"), re.DOTALL)
    cells = [
        list(map(html.unescape, re.findall(r"<t[dh][^>]*>(.*?)</t[dh]>", row))) for row in rows
    ]
    return {row[0]: row[1:] for row in reversed(cells)}


def test_the_report_has_the_model_first_and_the_solver_last(credit, tmp_path, undrawn):
    train, test, page = credit[:600], credit[600:], tmp_path / "report.html"
    result = select(train, test=test, **FIT)
    result.report(page)
    text, rows = page.read_text("utf-8"), rows_of(page)
    parts = [
        "Coefficients",
        "The effect of age",
        "refitted on",
        "Performance",
        "The variables",
        "The proof",
    ]
    assert sorted(parts, key=text.index) == parts
    assert rows["income"][4:6] == [f"{np.exp(10_000 * result.coef['income']):.4f}", "10,000"]
    assert rows["spline(age, 3)[2]"][4:7] == ["", "", ""]
    aucs = result.inference.metrics.auc, evaluate(result, test).auc
    assert [cell[:6] for cell in rows["AUC"]] == [f"{auc:.4f}" for auc in aucs]
    gaps = train.income.isna()
    assert rows["income, missing"][0] == f"{gaps.sum()} ({gaps.mean():.1%})"
    assert rows["income, missing"][3] == f"{train.default[gaps].mean():.1%}"
    assert rows["age"][0].startswith(f"{train.age.median():.0f} (")
    changed = select(train.assign(age=train.age + (train.index == 7)), **FIT)
    changed.report(page)
    assert len(rows["fingerprint"][0]) == 64
    assert rows_of(page)["fingerprint"] != rows["fingerprint"]


@pytest.mark.parametrize("words", ["fit --firth", "validate --resamples 5 --shrink"])
def test_the_report_describes_the_model_that_is_saved(credit, command, tmp_path, undrawn, words):
    credit[:300].to_csv("t.csv", index=False)
    credit[300:].to_csv("u.csv", index=False)
    flags = "--target default -k 2 --missing impute --test u.csv --save m.json --report r.html"
    command(f"{words} t.csv {flags}")
    model, rows = load_model("m.json"), rows_of(tmp_path / "r.html")
    assert model.coef != pytest.approx(select("t.csv", "default", k=2, missing="impute").coef)
    assert [rows[name][0] for name in model.coef] == [f"{c:.6g}" for c in model.coef.values()]
    assert rows["log loss"][1] == f"{evaluate(model, 'u.csv').log_loss:.4f}"


def test_other_pages_keep_names_as_text(credit, tmp_path, undrawn):
    frame = credit[["default"]].assign(**{"<b>young</b>": credit.age < 35})
    found = validate(frame, "default", k=1, resamples=2, method="riskscore", holdout=0.3)
    for each in (found, evaluate(found.model, frame)):
        each.report(tmp_path / "page.html")
        assert "<b>young</b>" in rows_of(tmp_path / "page.html")
        assert "<b>" not in (tmp_path / "page.html").read_text("utf-8")


def test_a_proven_run_shows_no_gap(credit):
    low, high = plots.plot_proof(select(credit, **FIT), ax=page_axes()).get_ylim()
    assert high - low > 1


def test_the_effect_of_a_spline_and_its_band_are_statsmodels(credit):
    result = select(credit, **FIT)
    ax, encode = plots.plot_effect(result, "age", ax=page_axes()), result.model.encoder.transform
    ages, ratios = ax.lines[0].get_data()
    fit = sm.Logit(credit.default.to_numpy(), sm.add_constant(encode(credit))).fit(disp=0)
    typical = encode({"age": [credit.age.median()]}, ["spline(age, 3)"])
    contrasts = np.pad(encode({"age": ages}, ["spline(age, 3)"]) - typical, ((0, 0), (1, 3)))
    assert ratios == pytest.approx(np.exp(contrasts @ fit.params), rel=1e-5)
    band = ax.collections[0].get_paths()[0].vertices
    ends = sorted(set(band[band[:, 0] == ages[0], 1]))
    assert ends == pytest.approx(np.exp(fit.t_test(contrasts[:1]).conf_int()[0]), rel=1e-4)


def test_the_plots_take_a_loaded_model(credit, tmp_path):
    result = select(credit[:600], "default", k=3, missing="impute", include="age")
    result.save(tmp_path / "model.json")
    model = load_model(tmp_path / "model.json")
    for plot in (plots.plot_roc, plots.plot_calibration, plots.plot_decision_curve):
        first, second = (plot(each, credit[600:], ax=page_axes()) for each in (result, model))
        assert first.lines[-1].get_xydata() == pytest.approx(second.lines[-1].get_xydata())
    effect = plots.plot_coefficients(model, ax=page_axes()).lines[0].get_xdata()
    assert effect == pytest.approx([model.coef["age"] * credit.age[:600].std(ddof=0)])
    ages, ratios = plots.plot_effect(model, "age", ax=page_axes()).lines[0].get_data()
    assert np.diff(np.log(ratios)) == pytest.approx(model.coef["age"] * np.diff(ages))
    for plot in (plots.plot_roc, plots.plot_proof):
        with pytest.raises(InputError, match="A saved model"):
            plot(model, ax=page_axes())
