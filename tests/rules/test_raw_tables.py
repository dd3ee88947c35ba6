"""Public tables as they were found, each with a policy, from one command."""

OUTCOMES = (
    "FIBR_PREDS,PREDS_TAH,JELUD_TAH,FIBR_JELUD,A_V_BLOK,OTEK_LANC,RAZRIV,DRESSLER,ZSN,REC_IM,"
    "P_IM_STEN"
)


def test_german_credit(tables, fit):
    command = (
        "--target y --criterion aic --exclude personal_status,foreign_worker --include age "
        "--sign age:- --max-correlation 0.6"
    )
    result = fit(tables / "german_raw.csv", *command.split())
    selected = set(result["selected"])
    assert result["status"] == "optimal"
    assert {"age", "checking"} <= selected
    assert not selected & {"personal_status", "foreign_worker"}
    assert not {"duration", "amount"} <= selected  # their correlation is 0.62
    assert result["coef"]["age"] <= 0


def test_framingham(tables, fit):
    command = (
        "--target Status --event Dead --drop DeathCause,AgeAtDeath,AgeCHDdiag --missing drop "
        "--at-most-one Systolic,Diastolic,BP_Status --at-least 1:Cholesterol,Chol_Status"
    )
    result = fit(tables / "heart_raw.csv", *command.split())
    selected = set(result["selected"])
    assert result["status"] == "optimal"
    assert len(selected & {"Systolic", "Diastolic", "BP_Status"}) == 1
    assert selected & {"Cholesterol", "Chol_Status"}
    assert result["coef"]["AgeAtStart"] > 0


def test_myocardial_infarction(tables, fit):
    command = f"--drop ID,{OUTCOMES} --missing impute -k 3 --include AGE --sign +"
    result = fit(tables / "myocardial_raw.csv", "--formula", "I(LET_IS > 0) ~ .", *command.split())
    assert result["status"] == "optimal"
    assert len(result["selected"]) == 3
    assert "AGE" in result["selected"]
    assert not set(result["selected"]) & {"ID", *OUTCOMES.split(",")}
    assert min(result["coef"].values()) > 0
