"""A sample's final weights, and the lines that declare its design in R, Stata and SAS.

The table's headers are fixed, so no text of a user's becomes code.
"""

import numpy as np
import pandas as pd

from engine.core.export import csv_bytes
from engine.sampling.estimates import Estimator


def final_weights(sample: pd.DataFrame, estimator: Estimator, **results: pd.Series | None) -> pd.DataFrame:
    """Each counted row's `id`, its place in the design and its `final_weight`, then `results`.

    Strata and primary units are numbered from 1, as all three programs accept; `stratum_name` is the sample's own.
    """
    parts = [
        pd.DataFrame(
            {"stratum": number, "stratum_name": stratum.name, **stratum.declared, "final_weight": stratum.weights},
            index=stratum.rows,
        )
        for number, stratum in enumerate(estimator.strata, 1)
    ]
    design = pd.concat(parts).sort_index()
    if "psu" in design:
        design["psu"] = design.groupby(["stratum", "psu"]).ngroup() + 1
    design.insert(0, "id", np.asarray(sample["id"])[design.index] if "id" in sample else design.index + 1)
    given = {name: np.asarray(column)[design.index] for name, column in results.items() if column is not None}
    return design.assign(**given).reset_index(drop=True)


def weight_files(weights: pd.DataFrame) -> dict[str, str | bytes]:
    return {"weights.csv": csv_bytes(weights), **declarations(weights)}


def declarations(weights: pd.DataFrame) -> dict[str, str]:
    """A script for each program, which reads weights.csv and repeats the estimate of the total."""
    result = "outcome" if "outcome" in weights else "overpayment"
    if "psu_count" in weights:
        r = "ids = ~psu + id, fpc = ~psu_count + psu_size"
        stata = "psu [pweight=final_weight], strata(stratum) fpc(psu_count) singleunit(centered) || _n, fpc(psu_size)"
        size = "psu_count"
    elif "psu" in weights:
        r, stata, size = "ids = ~psu", "psu [pweight=final_weight], strata(stratum) singleunit(centered)", ""
    else:
        r = "ids = ~1, fpc = ~stratum_size"
        stata = "_n [pweight=final_weight], strata(stratum) fpc(stratum_size) singleunit(centered)"
        size = "stratum_size"
    is_number = pd.api.types.is_numeric_dtype(weights[result])
    scripts = {
        "design.R": [
            "library(survey)",
            'options(survey.lonely.psu = "adjust")',
            'rows <- read.csv("weights.csv", fileEncoding = "UTF-8-BOM", na.strings = "")',
            "rows$id <- seq_len(nrow(rows))" if size == "psu_count" else "",
            f"design <- svydesign({r}, strata = ~stratum, weights = ~final_weight, data = rows)",
            f"svytotal(~{result}, design, na.rm = TRUE)",
        ],
        "design.do": [
            'import delimited using "weights.csv", varnames(1) encoding("utf-8") asdouble clear',
            f"svyset {stata}",
            f"svy, subpop(if !missing({result})): {'total' if is_number else 'tabulate'} {result}",
        ],
        "design.sas": [
            'proc import datafile="weights.csv" out=sample dbms=csv replace; guessingrows=max; run;',
            f"proc sql; create table sizes as select distinct stratum, {size} as _total_ from sample; quit;"
            if size
            else "",
            "/* SAS counts only the first stage's variance, so its standard error is a little smaller. */"
            if size == "psu_count"
            else "",
            f"proc surveymeans data=sample {'total=sizes ' if size else ''}nomcar mean sum;",
            f"  strata stratum; {'cluster psu; ' if 'psu' in weights else ''}weight final_weight; var {result};",
            "run;",
        ],
    }
    return {name: "".join(f"{line}\n" for line in lines if line) for name, lines in scripts.items()}
