"""A small market of honest providers, with one planted scheme for each check and the honest billers most like it."""

from itertools import product

import numpy as np
import pandas as pd

START, DAYS = pd.Timestamp("2022-01-03"), 540
CHICAGO, MIAMI = "60601", "33101"
FEES = {"99212": 45, "99213": 75, "99214": 110, "99215": 150, "99203": 110, "20610": 60, "97110": 28, "90853": 26}
FEES |= {"93000": 17, "94010": 30, "85025": 9, "80061": 14, "82465": 6, "83718": 10, "84478": 7, "81479": 400}
FEES |= {"A4253": 30, "L0650": 900, "90686": 60, "93306": 900, "95923": 900}
LEVELS = ["99212", "99213", "99214", "99215"]
# Provider -> the check that should name it
PLANTED = {
    "long days": "hours",
    "new supplier": "surge",
    "old supplier": "surge",
    "upcoder": "change",
    "padder": "units",
    "splitter": "unbundling",
    "modifier 25": "modifier",
    "modifier 59": "modifier",
    "sundays": "weekend",
    "tests all": "routine",
    "always new": "new_patient",
    "captive lab": "orderer",
    "costly lab": "orderer",
    "costly sideline": "orderer",
    "unseen sideline": "orderer",
    "costly tests": "routine",
    "far away": "distance",
    "far between visits": "distance",
    "successor": "address",
}
ALSO_NAMED = {("doctor 0", "orderer"), ("never bills", "orderer"), ("predecessor", "weekend"), ("splitter", "routine")}
ALSO_NAMED |= {("doctor 6", "orderer"), ("doctor 7", "orderer")}


class Market:
    def __init__(self, seed=0, patients=3000):
        self.rng, self.rows, self.about = np.random.default_rng(seed), [], {}
        self.patients = [f"patient{n}" for n in range(patients)]
        self.panels = {}

    def open(self, provider, specialty, **about):
        usual = {"entity_type": "I", "zip": CHICAGO, "address": f"{len(self.about) + 1} Oak Street"}
        self.about[provider] = {"specialty": specialty, "billing_id": provider, **usual, **about}

    def some(self, count):
        return list(self.rng.choice(self.patients, count, replace=False))

    def weekday(self, first=0, last=DAYS):
        day = int(self.rng.integers(first, last))
        return day - max(day % 7 - 4, 0) if day % 7 < 6 else day + 1

    def bill(self, provider, patient, day, code, units=1, **more):
        line = {"provider_id": provider, "beneficiary_id": patient, "day": day, "code": code, "services": units}
        self.rows.append({**line, "paid": float(FEES[code] * units), "place_of_service": "11", **more})

    def doctor(self, provider, patients=None, first=0, last=DAYS, specialty="Family practice", about=None, **habits):
        """`habits` are the chances of what a scheme overdoes."""
        self.open(provider, specialty, **(about or {}))
        usual = {"sunday": 0.005, "new_again": 0.002, "tests": 0.05, "procedure": 0.1, "25": 0.2, "59": 0.03}
        chance = {name: rate * self.rng.uniform(0.5, 1.5) for name, rate in usual.items()} | habits
        place = {"place_of_service": habits.get("place", "11")}
        self.panels[provider] = patients = patients or self.some(70)
        for patient in patients:
            for visit, day in enumerate(sorted({self.weekday(first, last) for _ in range(4)})):
                happens = {name: self.rng.random() < chance[name] for name in usual}
                day = day - day % 7 + 6 if happens["sunday"] else day
                levels = (
                    [0.02, 0.18, 0.4, 0.4] if day >= habits.get("upcodes_from", DAYS + 9) else [0.1, 0.55, 0.3, 0.05]
                )
                is_new = happens["new_again"] or (visit == 0 and self.rng.random() < 0.3)
                modifier = "25" if happens["procedure"] and (happens["25"] or is_new) else None
                code = "99203" if is_new else self.rng.choice(LEVELS, p=levels)
                self.bill(provider, patient, day, code, modifier=modifier, **place)
                if happens["procedure"]:
                    self.bill(provider, patient, day, "20610", modifier="XS" if happens["59"] else None, **place)
                for test in ("93000", "94010"):
                    if self.rng.random() < habits.get(test, chance["tests"]):
                        self.bill(provider, patient, day, test, modifier="59" if happens["59"] else None, **place)

    def therapist(self, provider, units=(2, 3, 4), crowded_days=0, code="97110", about=None, **more):
        self.open(provider, "Physical therapy", **(about or {}))
        for patient in self.some(30):
            for day in {self.weekday() for _ in range(5)}:
                self.bill(provider, patient, day, "97110", int(self.rng.choice(units)))
        for day in range(crowded_days):
            for patient in self.some(26):
                self.bill(provider, patient, 65 * day - 65 * day % 7 + 2, code, 4 if code == "97110" else 1, **more)

    def orders(self, count, orderer=None, strangers=False):
        for _ in range(count):
            doctor = orderer or f"doctor {self.rng.integers(20)}"
            yield doctor, self.rng.choice(self.patients if strangers else self.panels[doctor])

    def laboratory(self, provider, orders, split=0.02, extra=None, **about):
        self.open(provider, "Laboratory", entity_type="O", **about)
        for doctor, patient in orders:
            panel = ["82465", "83718", "84478"] if self.rng.random() < split else ["80061"]
            day = self.weekday()
            for code in [*panel, "85025", *([extra] if extra else [])]:
                self.bill(provider, patient, day, code, place_of_service="81", referring_id=doctor)

    def supplier(self, provider, first=0, every=30, braces=range(0), dated=False):
        self.open(provider, "Medical supplier", entity_type="O")
        for doctor, patient in self.orders(25):
            for day in range(first + int(self.rng.integers(20)), DAYS, every):
                more = {"place_of_service": "12", "referring_id": doctor, "until": day + every - 1 if dated else None}
                self.bill(provider, patient, day, "A4253", every // 15, **more)
        for doctor, patient in self.orders(10 * len(braces)):
            day = self.weekday(braces.start, braces.stop)
            self.bill(provider, patient, day, "L0650", place_of_service="12", referring_id=doctor)

    def frame(self):
        lines = pd.DataFrame(self.rows)
        lines = lines.join(pd.DataFrame(self.about).T, on="provider_id")
        until = lines.pop("until") if "until" in lines else np.nan
        return lines.assign(
            claim_id="C" + lines.groupby(["provider_id", "beneficiary_id", "day"]).ngroup().astype(str),
            service_date=START + pd.to_timedelta(lines.day, "D"),
            end_date=START
            + pd.to_timedelta(lines.day.where(pd.isna(until), until) if np.ndim(until) else lines.day, "D"),
            beneficiary_zip=np.where(lines.beneficiary_id.str.startswith("local"), MIAMI, CHICAGO),
        ).drop(columns="day")


def honest(seed=0):
    market = Market(seed)
    for n in range(20):
        market.doctor(f"doctor {n}")
    for n in range(10):
        market.therapist(f"therapist {n}")
        market.laboratory(f"laboratory {n}", market.orders(150))
        market.supplier(f"supplier {n}")
    return market


def with_look_alikes(market):
    market.therapist("clinic", crowded_days=8, about={"entity_type": "O"})
    market.therapist("groups", crowded_days=8, code="90853")
    market.supplier("ramping up", first=200)
    market.supplier("quarterly", every=90)
    market.supplier("quarterly with dates", every=90, dated=True)
    market.doctor("flu shots")
    for patient in market.some(600):
        market.bill("flu shots", patient, market.weekday(275, 330), "90686")
    market.doctor("urgent care", sunday=0.2, place="20")
    market.doctor("one test", **{"93000": 0.8})
    market.doctor("a few slips", new_again=0.015)
    market.laboratory("own laboratory", market.orders(150, "doctor 1"), extra="81479", billing_id="doctor 1")
    market.laboratory("outside orderer", [("elsewhere", patient) for patient in market.some(150)])
    market.laboratory("genetics", [*market.orders(40, "doctor 8"), *market.orders(70)], extra="81479")
    locals_ = [f"local{n}" for n in range(50)]
    market.doctor("winter doctor", locals_, about={"zip": MIAMI})
    market.doctor(
        "only specialist", locals_ + market.panels["doctor 2"][:40], specialty="Genetics", about={"zip": MIAMI}
    )
    for n in range(30):
        for day in (140, 200, 280, 480, 520):
            market.bill(f"doctor {n % 20}", f"snowbird{n}", market.weekday(day, day + 14), "99213")
        market.bill("winter doctor", f"snowbird{n}", market.weekday(340, 440), "99213")
    for n in range(14):
        market.open(f"specialist {n}", f"Specialty {n}")
        market.bill(f"specialist {n}", "very ill", market.weekday(0, 300), "99214")
    for n in range(4):
        market.doctor(f"tenant {n}", about={"address": "9 Tower Plaza"})
    market.doctor("late tenant", first=300, about={"address": "9 Tower Plaza"})
    return market


def with_schemes(market):
    market.therapist("long days", crowded_days=8)
    market.therapist("padder", units=(7, 8))
    market.supplier("new supplier", first=300, braces=range(300, 330))
    market.supplier("old supplier", braces=range(400, 425))
    market.doctor("upcoder", upcodes_from=330)
    market.doctor("modifier 25", procedure=0.3, **{"25": 0.95})
    market.doctor("modifier 59", procedure=0.3, **{"59": 0.8})
    market.doctor("sundays", sunday=0.25)
    market.doctor("tests all", tests=0.6)
    market.doctor("always new", new_again=0.25)
    market.laboratory("splitter", market.orders(150), split=0.8)
    market.laboratory("captive lab", market.orders(150, "doctor 0", strangers=True))
    market.laboratory("costly lab", [("never bills", patient) for patient in market.some(60)], extra="81479")
    market.laboratory("costly sideline", market.orders(600))
    for doctor, patient in market.orders(22, "doctor 6"):
        market.bill("costly sideline", patient, market.weekday(), "81479", place_of_service="81", referring_id=doctor)
    market.laboratory("unseen sideline", [*market.orders(150, "doctor 7", strangers=True), *market.orders(300)])
    market.doctor("costly tests")
    for patient, test in product(market.panels["costly tests"], ["93306", "95923"]):
        market.bill("costly tests", patient, market.weekday(), test)
    market.doctor("far between visits", [f"local{n}" for n in range(50, 110)], about={"zip": MIAMI})
    for n in range(20):
        day = 70 + 21 * n
        market.bill("far between visits", f"traveller{n}", day, "99214")
        for at_home in (day - 42, day + 42):
            market.bill(f"doctor {n}", f"traveller{n}", at_home, "99213")
    market.doctor("far away", market.panels["doctor 3"] + market.panels["doctor 4"], about={"zip": MIAMI})
    market.doctor("predecessor", last=250, sunday=0.3, about={"address": "77 North Elm Street, Suite 4"})
    market.doctor("successor", first=280, about={"address": "77 N. ELM ST #4"})
    for n in range(16):
        market.bill(f"doctor {n}", "shopper", market.weekday(100, 400), "99213")
    return market
