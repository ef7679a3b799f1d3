"""What each oxide does to a material's melting points."""

from app.services.predicting.explanation import Explanation
from app.web.charts.figure import COLOURS, Chart, numbers, text
from app.web.display.labels import label


def contribution_chart(found: Explanation) -> Chart:
    """Return bars of how far each constituent moves IT and FT from those of a usual ash."""
    rows = found.contributions[::-1]
    names = [
        text(
            f"{label(row['oxide'])} {'estimated ' * row['estimated']}{row['wt_pct']:.1f}%"
            f" (usual {row['usual_pct']:.1f})"
        )
        for row in rows
    ]
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "x": numbers(row[point] for row in rows),
            "y": names,
            "marker": {"color": colour},
            "hovertemplate": f"%{{y}}: {name} %{{x:+.0f}} °C<extra></extra>",
        }
        for point, name, colour in (("ft_c", "FT", COLOURS[3]), ("it_c", "IT", COLOURS[0]))
    ]
    usual, own = found.usual_ash, found.readings["ft_c"]
    caption = f"A usual coal ash has IT {usual['it_c']:.0f} °C and FT {usual['ft_c']:.0f} °C." + (
        f" This material's own tests move FT by {own:+.0f} °C more." if abs(own) >= 1 else ""
    )
    return Chart(
        "What moves it from a usual ash",
        "Effect, °C",
        "",
        bars,
        caption,
        y={"showgrid": False},
        layout={"height": 130 + 30 * len(rows)},
    )
