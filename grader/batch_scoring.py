"""Scores and ranks a batch of files, with no competition around them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from grader.batch import FoundFile, RefusedFile
from grader.comparison import Summary, summarise
from grader.errors import Refusal
from grader.metrics import Metric
from grader.progress import Track, silently
from grader.ranking import Board, Entry, rank
from grader.reading import Expectation, Labels, read_predictions


@dataclass(frozen=True)
class ScoredBatch:
    board: Board
    refused: list[RefusedFile]
    remarks: list[str]


def score_files(
    metric: Metric, labels: Labels, files: Sequence[FoundFile], track: Track = silently
) -> ScoredBatch:
    """A codename's files are its successive submissions, and its last usable one is ranked."""
    scored_rows = np.array(labels.usage) != "ignored" if labels.usage else slice(None)
    answers = labels.values[scored_rows]
    if answers.size < 2:
        raise Refusal("A standard error needs at least 2 labels.")
    metric.check_labels(answers)
    expectation = Expectation(labels.values.size, labels.ids)
    last: dict[str, tuple[Entry, Summary]] = {}
    refused, remarks = [], []
    for file in track(files, "Scoring", len(files)):
        try:
            predictions = read_predictions(file.read(), expectation)
            metric.check_predictions(predictions.values)
        except Refusal as refusal:
            refused.append(RefusedFile(str(file.path), str(refusal)))
            continue
        remarks += [f"{file.path}: {remark}" for remark in predictions.remarks]
        summary = summarise(metric.score(answers, predictions.values[scored_rows]))
        # Moved to the end, because of equal scores the earlier submission comes first.
        last.pop(file.team_name.casefold(), None)
        last[file.team_name.casefold()] = Entry(file.team_name, "team", summary.estimate), summary
    return ScoredBatch(rank(metric, list(last.values())), refused, remarks)
