"""Labels of the rows and columns that describe a table's values, and are no sample or quantity."""

import re

UNIT_LABEL = re.compile(r"(?i)units?(?: symbol| of measure)?|uom|einheit|unité|单位")
MEAN = r"(?:mean|averages?|avg|ave|mittelwert|平均值?|均值)"
_MASS_SHARE = r"(?:wt|weight|mass|m/m|w/w|ma|gew)"
RESULT = re.compile(
    r"(?i)(?:(?:reported|final|numeric|measured|test|analy\w+)[ _]?)?"
    r"(?:results?|actual|values?|conc\.?|concentration|content|ergebnis|messwert|wert|gehalt|résultats?"
    r"|检测结果|结果|测定值|含量|分析値)"
    rf"(?:[ _]?value)?(?P<unit> ?[(\[].*|,? ?{_MASS_SHARE}?\.? ?%.*"
    r"|[ _,]+(?:ppm|m?g[/_ ]?kg|(?:wt_?)?pct))?"
)
"""The header of the one column of values in a list."""
ANNOTATION = re.compile(
    r"(?i)(?:(?:test |analysis )?methode?s?(?: code| used| ref\.?)?|l[lo]d|lo[qr]|mdl|bg|nwg"
    r"|detection"
    r"|(?:abs|rel|stat|std?|fit)?\.? ?err(?:or)?\.?"
    r"|(?:expanded )?uncertainty|± ?\w*|[23] ?(?:σ|sigma)|recovery(?= ?\(?%)|% ?recovery"
    r"|(?:lower |upper )?(?:det\.|detection|reporting) ?limits?|(?:lower|upper) limits?|rejection.*"
    r"|limits?(?: of \w+)?|spec(?:ification)?s?\.?|verfahren"
    r"|(?:net )?intensity|net int\.?|k?cps|atomic (?:no\.?|number)"
    r"|analyst|operator|date|(?:approved|checked|reviewed|analy[sz]ed) by|signed|signature"
    r"|检出限|检测方法|试验方法|检测依据)(?: ?\(.*\)| ?%)?:?"
)
"""The label of a row that describes the analysis, where a sample's name would stand."""
LIST_ANNOTATION = re.compile(
    ANNOTATION.pattern + r"|(?:test )?standards?|norm|(?:el\.? ?)?line|typical|recovery.*"
    r"|certified(?: values?)?|diff(?:erence|\.)?|guarantee[ds]?|contract(?:ual)?|target"
    r"|det\.? ?lim\.?|remarks?"
    r"|.*(?:\bci\b|confidence|tolerance).*|(?:limit|threshold|grenzwert|requirement)s?\b.*"
    r"|normali[sz]ed.*|mu|unc\.?|[rd]l|pql|qual(?:ifiers?)?|flags?|u ?[(%].*"
    r"|equilibri\w+(?: basis)?|d?mmf|enplus.*|(?:din |en )*iso ?\d{4}.*"
)
"""The same over a column of a list. These would also do as names at the start of a row."""
CONTROLS = re.compile(
    r"(?i)(?:(?:certified )?reference materials?|standards|(?:prep |control |method )?blanks|crms"
    r"|prep wash):?"
)
"""The heading of a lab's own control samples, under those of its client."""
CONTROL_TYPE = re.compile(r"(?i)std|standard|crm|blk|(?:prep |control |method )?blank")
NOMINAL = re.compile(r"(?i)(?:typical|certified)(?: values?| analysis)?|normali[sz]ed.*")
"""Typical, certified or normalised values count where there are no others."""
FOOTNOTE_SIGN = re.compile(r"\*+|[†‡§ᵃᵇᶜᵈᵉ¹²³⁴]")
"""A line that begins with one is a note, and no heading of the lines below it."""
NOTE_START = re.compile(rf"{FOOTNOTE_SIGN.pattern}|[a-e][ )]|(?i:on an? )|[^:]+: \w")
"""Alone on a line, "a Dry basis" and "Ash: dry" are notes, though they would do as headers."""
