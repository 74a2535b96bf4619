"""Who is in a course, according to a roster or a course system's download."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from sqlalchemy import ColumnElement, func, or_, select, true
from sqlalchemy.orm import Session

from grader.errors import Refusal
from submissions.audit import Actor, record
from submissions.courses import lock_course
from submissions.models import Course, Member
from submissions.text import checked_email, folded, one_line

ID_TITLES = {"student_id": "student id", "lms_id": "LMS id", "campus_login": "campus login"}
DETAILS = ("name", "email", *ID_TITLES, "section")


@dataclass(frozen=True)
class Person:
    name: str | None = None
    email: str | None = None
    student_id: str | None = None
    lms_id: str | None = None
    campus_login: str | None = None
    section: str | None = None
    row: int | None = field(default=None, compare=False)
    """Where the roster lists them, for messages."""
    role: str | None = None
    """What the roster calls them, if it says that they are not a student."""

    @property
    def label(self) -> str:
        return self.name or self.email or self.campus_login or self.student_id or self.lms_id or ""


@dataclass(frozen=True)
class SkippedRow:
    person: Person
    reason: str
    is_fault: bool = True
    """False if no student is left out: the row is staff, or repeats another."""

    def __str__(self) -> str:
        where = [f"row {self.person.row}" if self.person.row else "", self.person.label]
        return f"{', '.join(filter(None, where)) or 'a row'}: {self.reason}"


@dataclass(frozen=True)
class RosterReport:
    added: list[Member] = field(default_factory=list)
    updated: list[Member] = field(default_factory=list)
    unchanged: list[Member] = field(default_factory=list)
    skipped: list[SkippedRow] = field(default_factory=list)
    not_on_roster: list[Member] = field(default_factory=list)
    """Students who joined by themselves and are on no roster. They are no longer admitted."""
    no_longer_listed: list[Member] = field(default_factory=list)
    """Students whom staff added earlier and this roster leaves out. They are still admitted."""

    @property
    def students(self) -> list[Member]:
        """Everyone whom this roster admits."""
        return sorted([*self.added, *self.updated, *self.unchanged], key=lambda each: each.id)


def match_or_add(db: Session, course: Course, person: Person) -> Member:
    """Find or add someone whom staff vouch for. Only details that were unknown are filled in."""
    person = _checked(person)
    directory = _Directory(db, course, _might_be(person))
    member = directory.find(person) or directory.add()
    known = {detail: value for detail in DETAILS if (value := getattr(member, detail))}
    directory.update(member, replace(person, **known))
    db.flush()
    return member


def import_roster(db: Session, course: Course, people: Iterable[Person], by: Actor) -> RosterReport:
    """From now on the course admits only its roster. Nobody is taken off it by an import."""
    directory, report = _Directory(db, course, true()), RosterReport()
    listed: dict[Member, Person] = {}
    for written in people:
        if written.role:
            reason = f"Listed as {written.role}, not as a student."
            report.skipped.append(SkippedRow(written, reason, is_fault=False))
            continue
        try:
            person = _checked(written)
            member = directory.find(person)
        except Refusal as refusal:
            report.skipped.append(SkippedRow(written, str(refusal)))
            continue
        if member and (skipped := _not_another_student(person, member, listed.get(member))):
            report.skipped.append(skipped)
            continue
        if member is None:
            directory.update(member := directory.add(), person)
            report.added.append(member)
        else:
            (report.updated if directory.update(member, person) else report.unchanged).append(
                member
            )
        listed[member] = person
    if not listed:
        reason = f" Skipped {report.skipped[0]}" if report.skipped else ""
        raise Refusal(f"The roster has no students who can be added.{reason}")
    for member in directory.members:
        if not member.is_staff and member not in listed:
            (report.no_longer_listed if member.on_roster else report.not_on_roster).append(member)
    course.has_roster = True
    counts = f"{len(report.added)} added, {len(report.updated)} updated"
    record(db, by, course, f"Imported a roster: {counts}, {len(report.skipped)} skipped")
    db.flush()
    return report


def _not_another_student(
    person: Person, member: Member, earlier: Person | None
) -> SkippedRow | None:
    if member.is_staff:
        return SkippedRow(person, "On the staff, and stays so.", is_fault=False)
    if earlier is None:
        return None
    where = f"row {earlier.row}" if earlier.row else "an earlier row"
    if set(_keys(person)) == set(_keys(earlier)) and _name_parts(person) == _name_parts(earlier):
        return SkippedRow(person, f"Repeats {where}.", is_fault=False)
    return SkippedRow(person, f"Shares an email or id with {where}, {earlier.label}.")


def _checked(person: Person) -> Person:
    person = replace(
        person,
        name=one_line(person.name or "", "name", 200) or None,
        email=checked_email(person.email) if person.email and person.email.strip() else None,
        student_id=one_line(person.student_id or "", "student id", 100) or None,
        lms_id=one_line(person.lms_id or "", "LMS id", 100) or None,
        campus_login=one_line(person.campus_login or "", "campus login", 254) or None,
        section=one_line(person.section or "", "section", 1000) or None,
    )
    if not any(_keys(person)):
        raise Refusal("There is no email, student id or login to tell this person from others.")
    return person


def _comparable(detail: str, value: str) -> str:
    # A spreadsheet drops the zeros that an id starts with.
    return folded(value).lstrip("0") if detail.endswith("_id") else folded(value)


def _keys(someone: Person | Member) -> Iterator[tuple[str, str]]:
    """Emails and campus logins are one kind, because either can be what a member signs in with."""
    for login in (someone.email, someone.campus_login):
        if login:
            yield "login", folded(login)
    for detail in ("student_id", "lms_id"):
        if value := getattr(someone, detail):
            yield detail, _comparable(detail, value)


def _might_be(person: Person) -> ColumnElement[bool]:
    """Spares an import of a whole class from loading the whole class for each file."""
    values = [value for _, value in _keys(person)]
    return or_(
        Member.login.in_(values),
        func.lower(Member.campus_login).in_(values),
        Member.campus_login == (person.campus_login or ""),
        *(
            func.ltrim(func.lower(id_), "0").in_(values)
            for id_ in (Member.student_id, Member.lms_id)
        ),
    )


class _Directory:
    """A course's members under each of their ids. It holds the course's lock."""

    def __init__(self, db: Session, course: Course, among: ColumnElement[bool]) -> None:
        lock_course(db, course)
        self.db, self.course = db, course
        self.members = list(
            db.scalars(
                select(Member).filter_by(course_id=course.id).where(among).order_by(Member.id)
            )
        )
        self.by_key: defaultdict[tuple[str, str], set[Member]] = defaultdict(set)
        for member in self.members:
            self._index(member)

    def find(self, person: Person) -> Member | None:
        matches = {member for key in _keys(person) for member in self.by_key[key]}
        if len(matches) > 1:
            both = " and ".join(sorted(member.name_and_email for member in matches))
            raise Refusal(
                f"The email and ids belong to different people: {both}. Correct the file."
            )
        member = next(iter(matches), None)
        if member:
            _check_is_same_person(person, member)
        return member

    def add(self) -> Member:
        member = Member(course=self.course, role="student", name="")
        self.db.add(member)
        return member

    def update(self, member: Member, person: Person) -> bool:
        """Whether anything changed. A detail that the person lacks is kept."""
        before = [getattr(member, detail) for detail in (*DETAILS, "on_roster")]
        for key in _keys(member):
            self.by_key[key].discard(member)
        # Canvas gives only a login that looks like an email, so a real address is the better one.
        if person.email == person.campus_login and member.email not in (None, member.campus_login):
            person = replace(person, email=None)
        for detail in DETAILS:
            new, old = getattr(person, detail), getattr(member, detail) or ""
            has_lost_zeros = detail.endswith("_id") and new and old == new.rjust(len(old), "0")
            if new and not has_lost_zeros:
                setattr(member, detail, new)
        login = member.email or member.campus_login
        member.login, member.on_roster = folded(login) if login else None, True
        self._index(member)
        if member.id:
            # Now, because a later row may take over the login that this one gave up.
            self.db.flush()
        return before != [getattr(member, detail) for detail in (*DETAILS, "on_roster")]

    def _index(self, member: Member) -> None:
        for key in _keys(member):
            self.by_key[key].add(member)


def _check_is_same_person(person: Person, member: Member) -> None:
    """One shared id could be a typing error, so what differs needs other details to outweigh it."""
    agreeing = len(set(_keys(person)) & set(_keys(member)))
    agreeing += bool(person.name) and _name_parts(person) == _name_parts(member)
    differing = [
        f"whose {title} is {old}, not {new}"
        for detail, title in {"email": "email", **ID_TITLES}.items()
        if (new := getattr(person, detail))
        and (old := getattr(member, detail))
        and _comparable(detail, new) != _comparable(detail, old)
    ]
    if len(differing) >= agreeing:
        raise Refusal(
            f"Shares an email or id with {member.name_and_email}, {differing[0]}. "
            "Correct the file, or give the same name if it is the same person."
        )


def _name_parts(someone: Person | Member) -> list[str]:
    """The same for "Quill, Mira" and "Mira Quill"."""
    return sorted(folded(someone.name or "").replace(",", " ").split())
