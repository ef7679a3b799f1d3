"""The lines round a table, and what they say of its sample."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from app.intake.formats.grid import CellArray
from app.intake.names import clean_name
from app.intake.tables.headers.parse import key_of, read_header
from app.intake.tables.headers.title_hints import is_section_heading

# PANalytical's "Quantification of sample FA-07", Bruker's "Results for sample: FA-07".
_OF_SAMPLE = re.compile(r"(?i)(?:\w+ ){1,3}(?:of|for) sample:? (?!as\b)(.*\d.*|\S+)")
_HEADING = re.compile(
    r"(?i:(?P<word>sample|specimen|probe|样品) ?(?P<label>(?:id|no|nr|number)\b\.? ?|# ?)?)"
    r"(?<=[ #.品])(?P<name>(?:[A-Z]{1,3} )?[\w./-]*\d[\w./-]*|(?!ID|NO)[A-Z]{1,3})"
    r"(?P<rest>(?: ?[(,:]| [-–] )[^\t]*)?"
)
_LABELLED = re.compile(r"([^:：=]{1,40}?) ?[:：=] ?(.*)")
_GOES_ON = re.compile(r"(?i)\b(?:page|seite|sheet) ?\d|\bcont(?:inued|'?d|\.)")


def begin_a_table(titles: Iterable[str]) -> bool:
    """Return whether the lines are a new title, as against a page's number or a sample's name."""
    return any(
        any(map(str.isalpha, line)) and not (_GOES_ON.search(line) or stated([line], "sample"))
        for line in titles
    )


def titles_of(rows: Iterable[Iterable[str]]) -> tuple[str, ...]:
    """Return each row that is not empty as a line, with tabs between its cells."""
    lines = ("\t".join(dict.fromkeys(filter(None, row))) for row in rows)
    return tuple(filter(None, lines))


def used_cells(body: CellArray, positions: list[int]) -> CellArray:
    """Return the rows with unused columns emptied. One left with nothing keeps its first words."""
    kept = body.filled & np.isin(np.arange(body.texts.shape[1]), positions)
    outside = np.flatnonzero(~kept.any(axis=1) & body.has_text.any(axis=1))
    kept[outside, body.has_text[outside].argmax(axis=1)] = True
    return CellArray(np.where(kept, body.numbers, np.nan), np.where(kept, body.texts, ""))


def stated(titles: Iterable[str], name: str) -> str | None:
    """Return the sample, material or sampled_at that lines such as "Sample ID: S1" give."""
    found: dict[tuple[bool, bool], set[str]] = {}
    for label, value in _pairs(titles):
        meaning, key = read_header(label), key_of(label)
        # A bare date is that of the report.
        is_vague = name == "sampled_at" and not re.search("sampl|collect|nahme|样", key)
        if meaning and meaning.name == name and not meaning.doubtful and not is_vague:
            # The client's name for a sample is better than the lab's number.
            rank = key.startswith("lab"), key.endswith(("no", "nr", "number", "nummer"))
            found.setdefault(rank, set()).add(clean_name(value))
    values = found[min(found)] if found else set()
    return values.pop() if len(values) == 1 else None


def _pairs(titles: Iterable[str]) -> Iterator[tuple[str, str]]:
    lines = list(titles)
    for title, below in zip(lines, [*lines[1:], ""], strict=False):
        # PANalytical sets a sample's name under its label.
        if key_of(title[:40]) == "sampleident" and not re.search(r"[\t:]", below):
            yield title, below
        if heading := _HEADING.fullmatch(re.sub(r"[^\S\t]+", " ", title[:200]).strip()):
            yield "sample", _name_in(heading)
            continue
        cells = [cell for cell in title[:500].split("\t") if cell.strip(":： ")]
        for cell, following in zip(cells, [*cells[1:], ""], strict=True):
            if named := _OF_SAMPLE.fullmatch(cell):
                yield "sample", named[1]
            elif (pair := _LABELLED.fullmatch(cell)) and pair[2]:
                yield pair[1], pair[2]
            elif following and not following.endswith((":", "：")) and not _is_label(following):
                yield cell, following.lstrip(":： ")


def _name_in(heading: re.Match[str]) -> str:
    """ "Sample A1 (fine)" is A1 (fine), "Sample A1 (dry basis)" A1, and "Sample 1" Sample 1."""
    name, rest = heading["name"], (heading["rest"] or "").rstrip(": ")
    name = f"{heading['word']} {name}" if name.isdigit() and not heading["label"] else name
    return name if is_section_heading(rest) else name + rest


def _is_label(text: str) -> bool:
    meaning = read_header(text)
    return meaning is not None and meaning.quantity.group == "identity" and not meaning.doubtful
