"""The schemes, as their perpetrators run them. Each draws its own size, codes and timing, and knows no threshold."""

import numpy as np
import pandas as pd

from engine.data.simulator.extract import services
from engine.data.simulator.extract.care import joined, lines_for
from engine.data.simulator.extract.services import ESTABLISHED, OFFICES, PANELS, PRIMARY, SERVICES
from engine.data.simulator.extract.stage import CodePair, SimulatedPractice, Story, collected_in

SCHEMES: list[Story] = []
scheme = collected_in(SCHEMES, is_honest=False)

COSTLY = {services.LAB: (["81479"], ["G0483"]), services.SUPPLIER: (["L0650", "L1833"], ["L0650"], ["A4353"])}
NEEDLESS_TESTS = ["93000", "93306", "93880", "93922", "94010", "95923", "82306"]


@scheme("hours", services.PHYSIOTHERAPY, services.PSYCHOLOGY)
def impossible_days(practice: SimulatedPractice) -> None:
    """Bills more hours of one-to-one therapy than a person can work in a day."""
    rng = practice.rng
    patients = practice.neighbours(practice.between(60, 140))
    first = practice.between(0, practice.world.days - 200)
    for day in np.unique(practice.workdays(practice.between(10, 60), first, 200)):
        lines = practice.usual_lines(practice.visits(rng.permutation(patients), day)).sort_values("patient")
        hours = (lines.units * lines.code.map(SERVICES.minutes)).cumsum() / 60
        practice.add(lines[hours <= rng.uniform(17, 30)].assign(owed=0.0))


@scheme("surge", services.SUPPLIER, services.LAB)
def bust_out(practice: SimulatedPractice) -> None:
    """Opens, bills a fortune for costly items within a few weeks, and is gone."""
    rng = practice.rng
    first, length = practice.between(120, practice.world.days - 70), practice.between(40, 70)
    patients = rng.permutation(len(practice.world.patients))[: int(np.exp(rng.uniform(np.log(200), np.log(1500))))]
    orders = practice.visits(patients, practice.workdays(len(patients), first, length))
    practice.lines = _costly(practice, orders.assign(orderer=practice.world.outside_orderers(len(orders))))
    practice.become(start=first, stop=first + length)


@scheme("surge", *PRIMARY, services.CARDIOLOGY, services.PODIATRY, services.PHYSIOTHERAPY)
def stolen_number(practice: SimulatedPractice) -> None:
    """Bills many times its usual amount for two or three months, for people it has never seen."""
    rng, world = practice.rng, practice.world
    length = practice.between(55, 92)
    usual_visits = len(practice.lines.drop_duplicates(["patient", "day"])) * length / world.days
    patients = practice.neighbours(max(150, int(usual_visits * rng.uniform(7, 15) / 2)))
    practice.add(
        practice.see(patients, 2, practice.between(world.days // 2, world.days - length), length).assign(owed=0.0)
    )


@scheme("change", *PRIMARY, services.CARDIOLOGY, services.ONCOLOGY)
def upcoding_from_a_date(practice: SimulatedPractice) -> None:
    """From one month on, bills most of its visits at the highest levels."""
    lines, days = practice.lines, practice.world.days
    is_late = lines.day >= practice.between(days // 3, days - 150)
    raised = lines.code.isin(ESTABLISHED[:-1]) & is_late & practice.some(len(lines), 0.5, 0.95)
    _recode(practice, raised, practice.pick([services.ONE_LEVEL_UP, dict.fromkeys(ESTABLISHED, ESTABLISHED[-1])]))


@scheme("units", services.PHYSIOTHERAPY, services.SUPPLIER, services.ONCOLOGY, services.ORTHOPEDICS)
def padded_units(practice: SimulatedPractice) -> None:
    """Bills several times the units that were given, for many of its patients."""
    lines, patients = practice.lines, practice.patients
    victims = patients[practice.some(len(patients), 0.5, 1)]
    is_padded = (lines.code.map(SERVICES.units) > 1) & lines.patient.isin(victims)
    factor = np.where(is_padded, practice.between(3, 7), 1)
    practice.lines = lines.assign(units=lines.units * factor, owed=1 / factor)


@scheme("unbundling", services.LAB)
def split_panels(practice: SimulatedPractice) -> None:
    """Bills each test of a panel by itself, which pays more than the panel."""
    lines = practice.lines
    panels = practice.pick([list(PANELS), ["80053"], ["80053", "80061"], ["80048", "80053"]])
    is_split = lines.code.isin(panels) & practice.some(len(lines), 0.4, 1)
    split = lines[is_split]
    parts = split.assign(owed=split.code.map(SERVICES.fee), code=split.code.map(PANELS))
    parts["owed"] /= [SERVICES.fee[components].sum() for components in parts.code]
    practice.lines = joined([lines[~is_split], parts.explode("code")])


@scheme("unbundling", services.CARDIOLOGY)
def part_beside_the_whole(practice: SimulatedPractice) -> None:
    """Bills a rhythm strip beside the heart tracing that includes it, against the payer's table of pairs."""
    practice.stage.code_pairs.append(CodePair("93000", "93040", range(practice.world.days)))
    tracings = practice.lines[practice.lines.code == "93000"]
    practice.add(lines_for(tracings[practice.some(len(tracings), 0.4, 1)], "93040", owed=0.0))


@scheme("modifier", services.DERMATOLOGY, services.ORTHOPEDICS, services.PODIATRY)
def visit_with_every_procedure(practice: SimulatedPractice) -> None:
    """Adds a separate visit, with modifier 25, to nearly every procedure."""
    lines = practice.lines.assign(kind=practice.lines.code.map(SERVICES.kind))
    has_visit = (lines.kind == services.VISIT).groupby([lines.patient, lines.day]).transform("any")
    bare = lines[(lines.kind == services.PROCEDURE) & ~has_visit].drop_duplicates(["patient", "day"])
    added = bare[practice.some(len(bare), 0.8, 1)]
    practice.add(lines_for(added, practice.pick(ESTABLISHED[1:3]), modifier="25", owed=0.0))


@scheme("modifier", services.PHYSIOTHERAPY, services.DERMATOLOGY)
def always_distinct(practice: SimulatedPractice) -> None:
    """Adds a second procedure on most days, and marks it as distinct so that it is paid."""
    lines = practice.lines
    treated = lines[lines.code.map(SERVICES.kind).isin([services.PROCEDURE, services.THERAPY])]
    treated = treated.drop_duplicates(["patient", "day"])
    code = "97530" if practice.facts.specialty == services.PHYSIOTHERAPY else "17110"
    modifier = practice.pick(["59", "59", "XS", "XU"])
    added = lines_for(treated[practice.some(len(treated), 0.7, 1)], code, modifier=modifier, owed=0.0)
    practice.lines = joined([added, lines])


@scheme("weekend", *PRIMARY, services.PSYCHOLOGY, services.PHYSIOTHERAPY, services.PODIATRY)
def closed_office(practice: SimulatedPractice) -> None:
    """Bills office visits on Sundays and holidays, when the office is shut."""
    world = practice.world
    count = int(len(practice.lines.drop_duplicates(["patient", "day"])) * practice.rng.uniform(0.2, 0.6))
    days = world.draw_days(count, (world.dates.day_of_week == 6) | world.is_major_holiday)
    visits = practice.visits(practice.rng.choice(practice.patients, count), days)
    practice.add(practice.usual_lines(visits).assign(owed=0.0))


@scheme("routine", *PRIMARY, "Neurology", services.PODIATRY)
def tests_for_everyone(practice: SimulatedPractice) -> None:
    """Gives nearly every patient the same few tests, whatever is wrong with them."""
    first_visits = practice.lines.sort_values("day").drop_duplicates("patient")
    for code in practice.rng.choice(NEEDLESS_TESTS, practice.between(2, 5), replace=False):
        practice.add(lines_for(first_visits[practice.some(len(first_visits), 0.7, 0.98)], code, owed=0.0))


@scheme("new_patient", *PRIMARY, services.CARDIOLOGY, services.DERMATOLOGY, services.ORTHOPEDICS)
def new_every_time(practice: SimulatedPractice) -> None:
    """Bills returning patients as new ones, which pays more."""
    lines = practice.lines
    recoded = lines.code.isin(ESTABLISHED) & practice.some(len(lines), 0.2, 0.6)
    _recode(practice, recoded, services.AS_NEW)


@scheme("orderer", services.SUPPLIER, services.LAB)
def signatures_for_sale(practice: SimulatedPractice) -> None:
    """Is paid mostly on the orders of one doctor, for people whom that doctor never saw."""
    stage = practice.stage
    orderer = practice.pick([stage.cast(PRIMARY).number, *practice.world.outside_orderers(1)])
    stage.accomplices.add(orderer)
    patients = practice.neighbours(practice.between(60, 300))
    orders = practice.visits(patients, practice.workdays(len(patients)))
    _live_mostly_on(practice, _costly(practice, orders.assign(orderer=orderer)))


@scheme("orderer", services.LAB, services.SUPPLIER)
def kickbacks(practice: SimulatedPractice) -> None:
    """Is paid mostly on the orders of one doctor, who sends it costly orders for most of their patients."""
    doctor = practice.stage.cast(PRIMARY)
    practice.stage.accomplices.add(doctor.number)
    visits = doctor.lines.drop_duplicates(["patient", "day"])
    orders = visits[practice.some(len(visits), 0.25, 0.6)].assign(provider=practice.number, orderer=doctor.number)
    _live_mostly_on(practice, _costly(practice, orders))


@scheme("distance", *PRIMARY, services.CARDIOLOGY, services.PODIATRY)
def bought_list(practice: SimulatedPractice) -> None:
    """Bills office visits for people who live hours away, and who go on seeing their own doctors at home."""
    rng, world = practice.rng, practice.world
    others = [town for town in world.providers.town.unique() if town != practice.facts.town]
    towns = rng.choice(others, practice.between(1, 4), replace=False)
    strangers = rng.permutation(np.flatnonzero(world.patients.town.isin(towns)))
    count = max(30, int(len(practice.patients) * rng.uniform(0.3, 1)))
    practice.add(practice.see(strangers[:count], rng.uniform(1.5, 4)).assign(owed=0.0))


@scheme("address", services.SUPPLIER, services.PHYSIOTHERAPY, services.FAMILY)
def phoenix(practice: SimulatedPractice) -> None:
    """Opens at the address of an excluded provider who has just stopped, and carries on its business."""
    old = practice.stage.cast([practice.facts.specialty])
    last = practice.between(200, practice.world.days - 200)
    address = old.facts.address
    shortened = address.replace("Street", "St").replace("Avenue", "Ave")
    respelled = practice.pick([address, address.upper(), shortened, f"{shortened}."])
    practice.become(address=respelled, zip=old.facts.zip, town=old.facts.town, practice=practice.number)
    practice.lines = old.lines.assign(provider=practice.number, owed=0.0)
    practice.open_on(last + practice.between(5, 60))
    old.close_on(last)
    practice.stage.excluded[old.number] = last + practice.between(0, 60)


@scheme("shopping", *PRIMARY)
def doctor_shopping(practice: SimulatedPractice) -> int:
    """Goes from one doctor to the next of the same few kinds, within a year."""
    rng = practice.rng
    kinds = [*PRIMARY, *rng.choice(OFFICES[2:], practice.between(0, 2), replace=False)]
    doctors = practice.stage.established(kinds)
    nearest_first = doctors.sample(frac=1, random_state=rng).town.ne(practice.facts.town).sort_values(kind="stable")
    return make_rounds(practice, nearest_first.index[: practice.between(14, 30)])


def make_rounds(practice: SimulatedPractice, doctors: pd.Index) -> int:
    """Send one patient of the practice's town to each of these doctors, within a year."""
    rng, (patient,) = practice.rng, practice.neighbours(1)
    seen = np.repeat(doctors, rng.integers(1, 4, len(doctors)))
    days = practice.workdays(len(seen), practice.between(0, practice.world.days - 360), practice.between(180, 360))
    visits = pd.DataFrame({"provider": seen, "patient": patient, "day": days})
    practice.stage.extra_lines.append(lines_for(visits, rng.choice(ESTABLISHED[1:3], len(visits))))
    return int(patient)


def _costly(practice: SimulatedPractice, orders: pd.DataFrame) -> pd.DataFrame:
    specialty = practice.facts.specialty
    place = services.SPECIALTIES[specialty].place
    codes = practice.pick(COSTLY[specialty])
    return joined(lines_for(orders, code, units=int(SERVICES.units[code]), place=place, owed=0.0) for code in codes)


def _live_mostly_on(practice: SimulatedPractice, orders: pd.DataFrame) -> None:
    """Add these lines, and keep only so many honest patients that they bring less than the lines do."""

    def fees(lines: pd.DataFrame) -> pd.Series:
        return lines.code.map(SERVICES.fee) * lines.units

    honest = practice.lines
    running_total = fees(honest).groupby(honest.patient).sum().cumsum()
    kept = running_total.index[running_total <= fees(orders).sum() * practice.rng.uniform(0.05, 1)]
    practice.lines = joined([honest[honest.patient.isin(kept)], orders])


def _recode(practice: SimulatedPractice, chosen: pd.Series, codes: dict[str, str]) -> None:
    lines = practice.lines
    code = lines.code.mask(chosen, lines.code.map(codes))
    practice.lines = lines.assign(code=code, owed=lines.code.map(SERVICES.fee) / code.map(SERVICES.fee))
