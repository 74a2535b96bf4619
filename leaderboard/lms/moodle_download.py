"""Reads Moodle's "Download all submissions", with a folder for each student or without."""

import re
from collections import Counter

from grader.batch import Folder, FoundFile, files_in
from grader.hand_ins import HandIn, Submitter

MARK = "_assignsubmission_"
ENTRY = re.compile(rf"(?P<name>.+?)_(?P<id>\d+){MARK}[a-z]+(?:_(?P<file>.*))?")
BLIND = "Participant"


def take_hand_ins(
    entries: list[FoundFile | Folder],
) -> tuple[list[HandIn], list[FoundFile | Folder]]:
    """A folder's hand-ins, and its entries that are none of Moodle's."""
    hand_ins: dict[tuple[str, str], HandIn] = {}
    rest = []
    for entry in entries:
        if not (match := MARK in entry.name and ENTRY.fullmatch(entry.name)):
            rest.append(entry)
            continue
        name, number = match["name"], match["id"]
        entry.name = match["file"] or entry.name
        hand_in = hand_ins.setdefault(
            (name, number), HandIn(f"{name}_{number}", entry.path, [], system="Moodle")
        )
        hand_in.files = [*hand_in.files, *files_in(entry)]
    # The number is not the user's id, so a name that two students share identifies neither.
    uses = Counter(name for name, _ in hand_ins)
    for (name, _), hand_in in hand_ins.items():
        if uses[name] == 1 and name != BLIND:
            hand_in.submitters = [Submitter(name)]
    return list(hand_ins.values()), rest
