"""Honest practices that resemble a scheme. Each draws its own size, codes and timing, and knows no threshold."""

import numpy as np
import pandas as pd

from engine.data.simulator.extract import services
from engine.data.simulator.extract.care import RAMP_UP_DAYS, REFILLED, joined, lines_for
from engine.data.simulator.extract.schemes import make_rounds
from engine.data.simulator.extract.services import ESTABLISHED, OFFICES, PANELS, PRIMARY, SERVICES
from engine.data.simulator.extract.stage import Absence, CodePair, SimulatedPractice, Story, collected_in

LOOKALIKES: list[Story] = []
lookalike = collected_in(LOOKALIKES, is_honest=True)

MINNESOTA = ["55401", "55802", "56001"]


@lookalike("hours", services.PHYSIOTHERAPY, services.PSYCHOLOGY)
def clinic_under_one_id(practice: SimulatedPractice) -> None:
    """Is a clinic, whose many therapists all bill under its id."""
    practice.become(is_person=False, practice=practice.number)
    practice.add(practice.see(practice.neighbours(practice.between(600, 900)), 12))


@lookalike("hours", services.PHYSIOTHERAPY, services.PSYCHOLOGY)
def group_therapy(practice: SimulatedPractice) -> None:
    """Runs groups, and so bills dozens of patients on one day."""
    code = "97150" if practice.facts.specialty == services.PHYSIOTHERAPY else "90853"
    for day in np.unique(practice.workdays(practice.between(10, 30))):
        practice.add(lines_for(practice.visits(practice.neighbours(practice.between(25, 45)), day), code))


@lookalike("surge", *PRIMARY, services.PHYSIOTHERAPY, services.SUPPLIER, services.ONCOLOGY)
def new_practice(practice: SimulatedPractice) -> None:
    """Opens, and grows to an ordinary size over some months."""
    first, lines = practice.between(60, practice.world.days - 150), practice.lines
    growth = (lines.day - first) / (RAMP_UP_DAYS * practice.rng.uniform(0.5, 2))
    practice.lines = lines[_by_visit(practice) < growth]
    practice.open_on(first)


@lookalike("surge", *PRIMARY)
def flu_clinic(practice: SimulatedPractice) -> None:
    """Gives hundreds of flu vaccines every autumn."""
    world, patients = practice.world, practice.neighbours(practice.between(150, 500))
    for year in world.dates.year.unique():
        if (in_autumn := world.is_workday & (world.dates.year == year) & world.dates.month.isin([10, 11])).any():
            visits = practice.visits(patients, world.draw_days(len(patients), in_autumn))
            practice.add(lines_for(visits, "90662"), lines_for(visits, "G0008"))


@lookalike("surge", services.ONCOLOGY, services.CARDIOLOGY)
def large_from_the_start(practice: SimulatedPractice) -> None:
    """Was already large before the extract's first month."""
    patients = practice.neighbours(len(practice.patients) * practice.between(2, 4))
    practice.add(practice.see(patients, 2 * services.SPECIALTIES[practice.facts.specialty].visits))


@lookalike("change", *PRIMARY, services.CARDIOLOGY)
def new_coding_rules(practice: SimulatedPractice) -> None:
    """Bills higher levels from one month on, as its whole specialty does."""
    practice.stage.recoded[practice.facts.specialty] = practice.between(200, practice.world.days - 150)


@lookalike("units", services.SUPPLIER)
def ninety_days(practice: SimulatedPractice) -> None:
    """Sends three months of supplies at a time."""
    lines = practice.lines.sort_values("day")
    in_bulk = lines.code.isin(REFILLED) & (lines.code.map(SERVICES.units) > 1)
    shipments = lines[in_bulk & (lines.groupby(["patient", "code"]).cumcount() % 3 == 0)]
    practice.lines = joined([lines[~in_bulk], shipments.assign(units=3 * shipments.units, span=practice.pick([0, 89]))])


@lookalike("units", services.PHYSIOTHERAPY)
def billed_by_the_period(practice: SimulatedPractice) -> None:
    """Puts a week's or a month's sessions on one line, with its first and last dates."""
    lines = practice.lines.sort_values("day")
    period = lines.groupby([lines.patient, lines.code, lines.day // practice.pick([7, 14, 30])])
    merged = lines.assign(units=period.units.transform("sum"), span=period.day.transform("max") - lines.day)
    practice.lines = merged[period.cumcount() == 0]


@lookalike("unbundling", services.LAB)
def only_what_was_ordered(practice: SimulatedPractice) -> None:
    """Often runs a few of a panel's tests, where the whole panel was not ordered."""
    lines = practice.lines
    is_partial = lines.code.isin(["80053", "80061"]) & practice.some(len(lines), 0.3, 0.7)
    fewer = {"80053": PANELS["80053"][2 : practice.between(5, 9)], "80061": PANELS["80061"][:2]}
    practice.lines = joined([lines[~is_partial], lines[is_partial].assign(code=lines.code.map(fewer)).explode("code")])


@lookalike("unbundling", services.CARDIOLOGY)
def pair_out_of_force(practice: SimulatedPractice) -> None:
    """Bills two codes together until a rule pairs them, and again once that rule is deleted."""
    first = practice.between(60, 200)
    pair = CodePair("93000", "94760", range(first, first + practice.between(90, 270)))
    practice.stage.code_pairs.append(pair)
    lines = practice.lines
    practice.add(lines_for(lines[(lines.code == pair.whole) & ~lines.day.isin(pair.days)], pair.part))


@lookalike("modifier", services.DERMATOLOGY, services.ORTHOPEDICS)
def referral_practice(practice: SimulatedPractice) -> None:
    """Sees most patients once, on referral, so a first visit comes with most procedures."""
    patients = np.setdiff1d(practice.neighbours(practice.between(500, 900)), practice.patients)
    practice.add(practice.usual_lines(practice.visits(patients, practice.workdays(len(patients))).assign(is_new=True)))


@lookalike("weekend", *PRIMARY)
def weekend_shifts(practice: SimulatedPractice) -> None:
    """Works weekends and holidays, in urgent care or on a hospital's wards."""
    patients = practice.neighbours(practice.between(100, 300))
    visits = practice.visits(patients, practice.world.draw_days(len(patients), ~practice.world.is_workday))
    place, code = practice.pick([(services.URGENT_CARE, "99213"), (services.HOSPITAL, "99232")])
    practice.add(lines_for(visits, code, place=place))


@lookalike("weekend", services.WALK_IN)
def walk_in_as_an_office(practice: SimulatedPractice) -> None:
    """Is an urgent care centre, open every day, that bills as an office."""
    practice.lines = practice.lines.assign(place=services.OFFICE)


@lookalike("weekend", *PRIMARY, services.PSYCHOLOGY, services.DERMATOLOGY)
def open_when_others_rest(practice: SimulatedPractice) -> None:
    """Is at its busiest on Saturdays and minor holidays, when its patients are free."""
    world = practice.world
    count = int(len(practice.lines) * practice.rng.uniform(0.1, 0.25))
    days = world.draw_days(count, (world.dates.day_of_week == 5) + 4 * world.is_minor_holiday)
    practice.add(practice.usual_lines(practice.visits(practice.rng.choice(practice.patients, count), days)))


@lookalike("routine", *PRIMARY)
def sick_practice(practice: SimulatedPractice) -> None:
    """Has patients who mostly share one illness, and so need one test."""
    visits = practice.lines.drop_duplicates(["patient", "day"])
    practice.add(lines_for(visits[practice.some(len(visits), 0.4, 0.8)], practice.pick(["83036", "93000", "94010"])))


@lookalike("new_patient", *PRIMARY, services.CARDIOLOGY)
def a_few_slips(practice: SimulatedPractice) -> None:
    """Now and then bills a returning patient as new, by mistake."""
    lines = practice.lines
    returning = lines.index[lines.code.isin(ESTABLISHED)]
    slipped = lines.index.isin(practice.rng.permutation(returning)[: practice.between(2, 9)])
    as_new = lines.code.map(services.AS_NEW)
    practice.lines = lines.assign(code=lines.code.mask(slipped, as_new))


@lookalike("orderer", services.LAB)
def in_house_laboratory(practice: SimulatedPractice) -> None:
    """Is one practice's own laboratory, so nearly all its orders come from one doctor."""
    doctor = practice.stage.cast(PRIMARY)
    practice.become(**doctor.facts[["practice", "town", "address", "zip"]])
    visits = doctor.lines.drop_duplicates(["patient", "day"])
    orders = visits[practice.some(len(visits), 0.5, 0.9)].assign(provider=practice.number, orderer=doctor.number)
    practice.lines = practice.usual_lines(orders)


@lookalike("orderer", services.LAB, services.SUPPLIER)
def orderer_outside_the_file(practice: SimulatedPractice) -> None:
    """Gets most of its ordinary orders from one doctor, whose own claims go to another payer."""
    lines, patients = practice.lines, practice.patients
    theirs = lines.patient.isin(patients[practice.some(len(patients), 0.6, 0.95)])
    practice.lines = lines.assign(orderer=lines.orderer.mask(theirs, practice.world.outside_orderers(1)[0]))


@lookalike("distance", *PRIMARY)
def winter_residents(practice: SimulatedPractice) -> None:
    """Sees people who live far away, and spend the winter in its town."""
    world, count = practice.world, int(len(practice.patients) * practice.rng.uniform(0.2, 0.6))
    from_the_extract = practice.rng.choice(np.flatnonzero(world.patients.town != practice.facts.town), count // 2)
    visitors = np.append(from_the_extract, world.add_patients(count // 2, MINNESOTA))
    is_winter = world.dates.month.isin([12, 1, 2, 3])
    practice.stage.absences.append(Absence(visitors, is_winter, practice.number))
    seen = np.repeat(visitors, practice.rng.integers(2, 6, len(visitors)))
    practice.add(practice.usual_lines(practice.visits(seen, world.draw_days(len(seen), is_winter & world.is_workday))))


@lookalike("distance", services.LAB, services.SUPPLIER)
def by_post(practice: SimulatedPractice) -> None:
    """Is a reference laboratory or a mail-order supplier, with patients in every town."""
    lines = practice.stage.honest
    visits = lines[lines.code.isin(ESTABLISHED)].sample(practice.between(100, 500), random_state=practice.rng)
    practice.add(practice.usual_lines(visits.assign(orderer=visits.provider, provider=practice.number)))


@lookalike("distance", services.PSYCHOLOGY, *PRIMARY)
def telehealth(practice: SimulatedPractice) -> None:
    """Sees people in every town by video."""
    patients = practice.rng.choice(len(practice.world.patients), practice.between(30, 100))
    lines = practice.see(patients, 4)
    how = practice.pick([{"place": services.TELEHEALTH}, {"place": "10"}, {"modifier": "95"}])
    practice.add(lines[lines.code.map(SERVICES.kind).isin([services.VISIT, services.THERAPY])].assign(**how))


@lookalike("distance", "Neurology", "Urology", "Gastroenterology")
def only_specialist(practice: SimulatedPractice) -> None:
    """Is the only one of its specialty, so patients come from every town."""
    patients = practice.rng.choice(len(practice.world.patients), practice.between(60, 150))
    practice.add(practice.see(patients, 2.5))
    practice.stage.renamed[practice.number] = practice.pick(["Neurosurgery", "Rheumatology", "Hematology"])


@lookalike("address", *PRIMARY, services.PHYSIOTHERAPY)
def medical_building(practice: SimulatedPractice) -> None:
    """Opens in a medical building, soon after an excluded provider in another suite has stopped."""
    stage = practice.stage
    old = stage.cast([practice.facts.specialty])
    last, building = practice.between(200, practice.world.days - 200), f"{practice.between(10, 99)} Medical Parkway"
    offices = stage.established(OFFICES)
    others = offices.index[offices.town == old.facts.town][: practice.between(4, 9)]
    tenants = [old.number, practice.number, *others]
    providers = practice.world.providers
    providers.loc[tenants, "address"] = [f"{building}, Suite {100 * suite}" for suite in range(1, len(tenants) + 1)]
    providers.loc[tenants, ["zip", "town"]] = [old.facts.zip, old.facts.town]
    practice.lines = practice.see(practice.neighbours(len(practice.patients)), 4)
    practice.open_on(last + practice.between(5, 60))
    old.close_on(last)
    stage.excluded[old.number] = last + practice.between(0, 20)


@lookalike("address", *PRIMARY, services.DERMATOLOGY)
def successor(practice: SimulatedPractice) -> None:
    """Takes over the office and the patients of a doctor who has retired in good standing."""
    old = practice.stage.cast([practice.facts.specialty])
    last = practice.between(200, practice.world.days - 200)
    practice.become(**old.facts[["practice", "town", "address", "zip"]])
    practice.lines = old.lines.assign(provider=practice.number)
    practice.open_on(last + practice.between(0, 30))
    old.close_on(last)


@lookalike("shopping", *PRIMARY)
def cancer_patient(practice: SimulatedPractice) -> int:
    """Has cancer, and so sees many doctors of many kinds."""
    doctors = practice.stage.established(OFFICES).sample(frac=1, random_state=practice.rng)
    nearest_first = doctors.iloc[np.argsort(doctors.town != practice.facts.town, kind="stable")]
    return make_rounds(practice, nearest_first.groupby("specialty").head(2).index[: practice.between(12, 19)])


def _by_visit(practice: SimulatedPractice) -> pd.Series:
    """A uniform draw for each line, the same for all of a visit's."""
    lines = practice.lines
    draws = pd.Series(practice.rng.random(len(lines)), lines.index)
    return draws.groupby([lines.patient, lines.day]).transform("first")
