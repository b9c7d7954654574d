"""A small payer whose every dollar is known, and short ways to work its cases."""

import io
from datetime import date

import docx
import pandas as pd
from docx.oxml.ns import qn

from engine.analyses.samples import Request
from engine.casework import audits, reviews
from engine.casework.cases import changes, events
from engine.casework.cases.books import Books
from engine.casework.cases.subjects import subjects_named
from engine.data import add_files, load_dataset
from engine.explore.selection import Selection
from engine.sampling.manifest import Recipe
from engine.sampling.sizing import Sizing
from engine.sampling.universe import Universe
from engine.sampling.workbook import review_sheet

AWKWARD = "O'Neil & <b>Søn</b> {{date}} =1+1 *$5$*"
DAY = date(2024, 7, 1)


def lines(numbers=range(120), year=2024):
    """Claims of $100. Doctor 17 has the even ones and doctor 18 the odd; biller 17 sends those up to June."""
    return pd.DataFrame(
        {
            "claim_id": f"C{n}",
            "rendering_id": "18" if n % 2 else "17",
            "billing_id": "17" if n // 2 % 12 < 6 else "90",
            "provider_name": "Plain Clinic" if n % 2 else AWKWARD,
            "beneficiary_id": f"SECRET{9000 + n}",
            "service_date": f"{year}-{n // 2 % 12 + 1:02}-10",
            "code": "99215",
            "paid": 100.0,
        }
        for n in numbers
    )


def added(workspace, folder, rows, name="Plan A"):
    path = folder / f"claims-{len(list(folder.glob('claims-*')))}.csv"
    rows.to_csv(path, index=False)
    return load_dataset(workspace, add_files(workspace, name, [path]).id)


def opened(dataset, *subjects, allegation="Visits that did not happen.", **details):
    return changes.open_case(dataset, subjects_named(dataset, subjects), "Hotline", allegation, **details)


def attached(dataset, case, sentence="Seen in the lines.", **equal):
    changes.attach(dataset, case.current(), sentence, Selection.of(**equal))
    return case.current()


def drawn(dataset, provider="17", size=1000, strata=1, **limits):
    recipe = Recipe(universe=Universe(provider, strata=strata, **limits))
    return audits.draw_sample(dataset, Request(recipe, Sizing(size=size, or_all=True)), 1)[0]


def reviewed(dataset, manifest, allowed=0.6, **columns):
    rows = review_sheet(manifest).astype({"stratum": "str"})
    reviews.save_review(dataset.entry, reviews.Review(rows.assign(audited=rows["paid"] * allowed, **columns), manifest))


def first_subject(case):
    return next(iter(case.subjects.values()))


def demanded(dataset, case, amount):
    return changes.record(dataset.entry, case.current(), events.Demanded(first_subject(case), amount, DAY))


def recovered(dataset, case, amount, reference=""):
    return changes.record(dataset.entry, case.current(), events.Recovered(first_subject(case), amount, DAY, reference))


def dollars_of(dataset, case):
    return Books.around(dataset.entry).dollars(case.current())


def text_of(letter):
    """A Word file's body, a paragraph a line."""
    paragraphs = docx.Document(io.BytesIO(letter)).element.iter(qn("w:p"))
    return "\n".join(paragraph.text for paragraph in paragraphs)
