"""Leave out a page's running text: it is no note on any table."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median

from app.intake.formats.page_text import Character, has_values, lines_of

# In heights of the type.
_GUTTER = 0.95
_INDENT = 2.5
_LINE_PITCH = 1.7
_FEWEST_LINES = 3
_FEWEST_WORDS = 24
_MOST_WORDS_OF_A_LABEL = 6
_WORD = re.compile(r"[^\W\d_\u3040-\u9fff]{2,}|[\u3040-\u9fff]{2}")
_CAPTION_OR_NOTE = re.compile(
    r"(?i:tab(?:le|elle|la|leau|\.)|表) ?[A-Z]?[\dIVX]+(?:\.\d+)?(?:[.:]|$| (?![a-z]))"
    r"|(?i:notes?|remarks?|comments?|hinweis|bemerkung(?:en)?|nb)(?: ?\d)?(?::|$)|[*†‡注]"
    r"|All (?:results|values)"
)
_NUMBERED_HEADING = re.compile(r"\d(?:\.\d+)*\.? [A-Z][a-z]{3}\D*")
_SENTENCE_END = re.compile(r"(?<=[\w)\]%][.。])(?<!\b[a-zA-Z]\.) (?=[A-Z])|(?<=。)")
_OF_RESULTS = re.compile(
    r"(?i)(?:(?:unless|except|please note)\b.{0,60}?)?(?:(?:all|the|these|above|below) )*"
    r"(?:(?:[\w-]+ ){0,2}(?:results?|values?|data|figures|analys[ei]s|ergebnisse|werte|angaben)\b"
    r"(?! (?:from|by|that|which|reported by)\b)"
    r"|(?:samples?|ash|moisture|sul[fph]+ur|volatile|carbon|chlorine|oxides|fusi|temperatures"
    r"|concentrations|contents|percentages|tests?)\w*\b.*"
    r"\b(?:reported|expressed|given|stated|corrected|analy[sz]ed|tested|determined"
    r"|(?:is|are) [io]n)\b"
    r"|.*\b(?:in (?:this|the) (?:report|certificate|table)|(?:table|shown|listed) (?:above|below))"
    r"|.*\b(?:is|are|been|we) (?:\w+ly )?"
    r"(?:report|express|quot|stat|correct|calculat)\w*\b.*\bbasis"
    r"|.*(?:结果|数据))"
)


@dataclass
class _Span:
    """The text on one baseline, as far as the next gutter."""

    text: str
    left: float
    right: float
    middle: float
    height: float
    characters: list[Character]

    @property
    def is_wordy(self) -> bool:
        return len(_WORD.findall(self.text)) >= 4


_Paragraph = list[_Span]


def without_running_text(characters: list[Character], page: list[Character]) -> list[Character]:
    """Return the characters that are in no paragraph.

    Captions and notes are kept. So is smaller type on a page set in columns, and on any other page,
    which may be a certificate, each sentence about the results.
    """
    spans = _spans(page)
    paragraphs = [each for each in _paragraphs(spans) if not _CAPTION_OR_NOTE.match(each[0].text)]
    prose = list(filter(_is_prose, paragraphs))
    if not any(_has_text_beside(paragraph, spans) for paragraph in prose):
        left_out = {c for paragraph in prose for c in _not_of_results(paragraph)}
        return [c for c in characters if c not in left_out]
    body = Counter(span.height for each in prose for span in each).most_common(1)[0][0]
    width = median(span.right - span.left for each in prose for span in each)
    prose += [each for each in paragraphs if each not in prose and _is_cut_off(each, width)]
    boxes = [_box(_widened(each, prose, spans)) for each in prose if each[0].height >= body]
    return [
        c
        for c in characters
        if not any(x0 <= c.left <= x1 and y0 <= c.middle <= y1 for x0, y0, x1, y1 in boxes)
    ]


def _not_of_results(paragraph: _Paragraph) -> list[Character]:
    """The characters of its sentences, but for labels and for statements about the results."""
    left, _, right, _ = _box(paragraph)
    # A line that ends early ends a sentence, with or without a full stop.
    text = "".join(
        s.text + (" " if right - s.right < (right - left) / 4 else "\n") for s in paragraph
    )
    inked = [c for span in paragraph for c in span.characters]
    letters = [c for c in inked for _ in "".join(c.text.split())]
    found, start = [], 0
    for sentence in (part for line in text.splitlines() for part in _SENTENCE_END.split(line)):
        end = start + len("".join(sentence.split()))
        if len(_WORD.findall(sentence)) > _MOST_WORDS_OF_A_LABEL and not (
            _OF_RESULTS.match(sentence) or _CAPTION_OR_NOTE.match(sentence)
        ):
            found += letters[start:end]
        start = end
    return found


def _spans(characters: list[Character]) -> list[_Span]:
    def level(character: Character) -> tuple[int, float]:
        return round(character.middle), round(character.height * 2) / 2

    spans = []
    inked = sorted((c for c in characters if c.text.strip()), key=lambda c: (level(c), c.left))
    for (_, height), group in groupby(inked, level):
        line = list(group)
        gaps = (b.left - a.right for a, b in pairwise(line))
        cuts = [n for n, gap in enumerate(gaps, start=1) if gap > _GUTTER * height]
        for run in (line[start:end] for start, end in pairwise([0, *cuts, len(line)])):
            text = " ".join(phrase.text for each in lines_of(run) for phrase in each.phrases)
            spans.append(_Span(text, run[0].left, run[-1].right, run[0].middle, height, run))
    return spans


def _paragraphs(spans: list[_Span]) -> list[_Paragraph]:
    found: list[_Paragraph] = []
    for span in spans:
        above = next((each for each in reversed(found[-20:]) if _goes_on(each, span)), None)
        if above is not None:
            above.append(span)
        elif span.is_wordy or _CAPTION_OR_NOTE.match(span.text):
            found.append([span])
    return found


def _goes_on(paragraph: _Paragraph, span: _Span) -> bool:
    last = paragraph[-1]
    is_open = last.is_wordy or len(paragraph) == 1
    # A sentence may end with "Table 2." on a new line.
    is_new = _CAPTION_OR_NOTE.match(span.text) and not re.search(r"[a-z,]$", last.text)
    return (
        is_open
        and not is_new
        and span.height == last.height
        and abs(span.left - last.left) < _INDENT * last.height
        and 0 < span.middle - last.middle < _LINE_PITCH * last.height
    )


def _is_prose(paragraph: _Paragraph) -> bool:
    """As against a column of long labels, which begin with capitals and end no sentence."""
    words = sum(len(_WORD.findall(span.text)) for span in paragraph)
    return (
        (sum(span.is_wordy for span in paragraph) >= _FEWEST_LINES or words >= _FEWEST_WORDS)
        and 3 * sum(not span.text[0].isupper() for span in paragraph) >= len(paragraph)
        and any(re.search(r"[a-z)]{2}\.(?: [A-Z]|$)|。", span.text) for span in paragraph)
    )


def _is_cut_off(paragraph: _Paragraph, width: float) -> bool:
    """Return whether it is a line or two of a paragraph that goes on in another column."""
    first, last = paragraph[0], paragraph[-1]
    if last.text.endswith("."):
        return bool(re.match(r"(?!on an? )[a-z]{2,} ", first.text))
    return 0.9 * width < last.right - last.left < 1.1 * width


def _box(spans: list[_Span]) -> tuple[float, float, float, float]:
    """Its left, top, right and bottom."""
    return (
        min(span.left for span in spans) - 1,
        min(span.middle - span.height / 2 for span in spans),
        max(span.right for span in spans) + 1,
        max(span.middle + span.height / 2 for span in spans),
    )


def _has_text_beside(paragraph: _Paragraph, spans: list[_Span]) -> bool:
    left, top, right, bottom = _box(paragraph)
    beside = (s for s in spans if top < s.middle < bottom and (s.right < left or s.left > right))
    return len({round(span.middle) for span in beside}) > 1


def _widened(paragraph: _Paragraph, prose: list[_Paragraph], spans: list[_Span]) -> list[_Span]:
    """Return it with its heading, and with all down to the column's next one if no table is."""
    left, top, right, bottom = _box(paragraph)
    column = [span for span in spans if left - _INDENT * span.height <= span.left < right]
    above = [span for span in column if span.middle < top][-1:]
    heading = [span for span in above if _NUMBERED_HEADING.fullmatch(span.text)]
    starts = [each[0] for each in prose]
    between: list[_Span] = []
    for span in (span for span in column if span.middle > bottom):
        if span in starts:
            return [*heading, *paragraph, *between]
        is_cell = span.height >= paragraph[0].height - 2 and has_values([span.text])
        if is_cell or _CAPTION_OR_NOTE.match(span.text) or span.right > right + span.height:
            break
        between.append(span)
    return [*heading, *paragraph]
