"""The reasons why a picture needs review."""

from app.notices import Message

PAPER_METHOD = Message("paper_method", "The paper's method takes every dark pixel for one curve.")
NO_THERMAL_CURVE = Message(
    "no_thermal_curve", "No TG or DTG curve was found. If there is one, give its kind or colour."
)
TOO_CROWDED = Message("too_crowded", "The plot is too crowded or speckled to trace.")
INSET = Message("inset", "{curve} passes an inset, which may hide or mimic it.")
UNPAIRED_SCALE = Message(
    "unpaired_scale", "A row of tick labels belongs to no panel that was read. Give a region."
)
LABELS_OFF_SCALE = Message(
    "labels_off_scale", "Many labels of the {axis} axis do not fit its scale. Give its values."
)
BROKEN_AXIS = Message("broken_axis", "The {axis} axis seems to be broken or not linear.")
BACKWARD_AXIS = Message(
    "backward_axis", "The {axis} axis runs backwards, or lost its minus signs. Give its values."
)
UNREADABLE_MULTIPLIER = Message(
    "unreadable_multiplier",
    "The multiplier above the y axis is unreadable. Give the axis's values.",
)
NO_TICK_MARKS = Message("no_tick_marks", "The y axis has no tick marks to place its labels by.")
AMBIGUOUS_POWER = Message(
    "ambiguous_power", 'The power of ten in "{title}" can be read two ways. Give the values.'
)
SHARED_AXIS = Message(
    "shared_axis", '{curve} shares an axis titled "{title}". Check its unit and scale.'
)
UNKNOWN_TITLE = Message(
    "unknown_title", 'The y title reads "{title}". Its curves look like {kind}; give their kind.'
)
AMBIGUOUS_AXIS = Message("ambiguous_axis", "{curve} could belong to either y axis.")
JUMP = Message("jump", "{curve} jumps across blank paper.")
TOO_NOISY = Message("too_noisy", "{curve} is too noisy to read to 1% of its axis.")
TOO_FAINT = Message("too_faint", "{curve} is too faint to follow with certainty.")
LEVEL_CURVE = Message("level_curve", "{curve} is level from end to end, and may be a guide line.")
NO_PEAK = Message("no_peak", "{curve} is on a DTG axis, but has no peak.")
PARTIAL_CURVE = Message("partial_curve", "{curve} covers only a part of the x axis.")
UNREAD_LINES = Message(
    "unread_lines", "Some lines belong to no curve that was read. Give a colour or a region."
)
STOPS_SHORT = Message("stops_short", "{curve} stops short while it is changing fast.")
CLIPPED_CURVE = Message("clipped_curve", "{curve} runs off the plot.")
HIDDEN_CHANGE = Message("hidden_change", "{curve} is hidden where it changes fast.")
ENTRY_WITHOUT_CURVE = Message(
    "entry_without_curve", 'No curve was found for "{label}" in the legend.'
)
AXIS_WITHOUT_CURVE = Message("axis_without_curve", 'No curve was found for the axis "{title}".')
ENDS_EARLY = Message("ends_early", "{curve} ends where its line seems to carry on.")
POSSIBLE_SWAP = Message(
    "possible_swap", "Two curves of one colour meet, and may have been swapped there."
)
CURVE_WITHOUT_ENTRY = Message("curve_without_entry", "A curve matches no entry of the legend.")
SHARED_ENTRY = Message("shared_entry", 'Two curves match "{label}" in the legend.')
UNPAIRED_DTG = Message("unpaired_dtg", "A DTG curve is not the derivative of any TG curve shown.")
UNKNOWN_X_UNIT = Message(
    "unknown_x_unit",
    "Curve {number} has an x axis in no known unit of temperature or time. Give the unit.",
)
IMPOSSIBLE_TEMPERATURE = Message(
    "impossible_temperature",
    "Curve {number} runs from {first:.4g} to {last:.4g} {unit}, which no TG run does.",
)
UNEQUAL_COUNTS = Message(
    "unequal_counts", "There are not as many DTG curves as TG curves. One may have been missed."
)
ROUGH_DERIVATIVE = Message(
    "rough_derivative", "Curve {dtg} is only roughly the derivative of curve {tg}."
)
SIZE_MISMATCH = Message(
    "size_mismatch", "Curves {tg} and {dtg} agree in shape but not in size. Check both axes."
)
IMPOSSIBLE_MASS = Message(
    "impossible_mass", "Curve {number} reaches {value:.4g} {unit}, which no mass does."
)
MASS_TURNS_BACK = Message(
    "mass_turns_back", "Curve {number} turns back further than a TG curve does."
)
MASS_JUMPS_BACK = Message(
    "mass_jumps_back", "Curve {number} turns back more abruptly than a TG curve does."
)
IMPOSSIBLE_LOSS = Message(
    "impossible_loss", "Curve {number} adds up to a loss of {loss_pct:.0f}%. Check the y axis."
)
AMBIGUOUS_COURSE = Message(
    "ambiguous_course",
    "{curve} meets others, and its markers or dashes do not show how it goes on.",
)
DOUBLES_BACK = Message(
    "doubles_back", "{curve} doubles back near {x:.3g}, where it has more than one value."
)
UNREADABLE_LABEL = Message(
    "unreadable_label", "A label in the legend cannot be read. Name each curve's sample yourself."
)
MENDED = Message(
    "mended", "Curve {number} was drawn by hand. What is said of its tracing no longer holds."
)
ALIKE_ENTRIES = Message(
    "alike_entries", '"{one}" and "{other}" look alike in the legend. Check which curve is which.'
)
DUPLICATE_CURVE = Message("duplicate_curve", "Two curves lie along each other, and may be one.")
