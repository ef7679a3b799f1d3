import io

import numpy as np
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from app.digitizer.digitize import digitize
from app.digitizer.page.pdf import plot_pictures
from app.errors import RefusedError
from app.intake.size_limits import check_page_count
from tests.digitizer.drawing import CELSIUS, error_pct, mass_pct, opened, two_fuels

PROSE = "The blends were heated in air, and 10 mg of each lost 20 to 70% of its mass by 800 °C."


def article():
    """Two A4 pages of prose: a drawn TG plot, a spectrum and a table; then an embedded picture."""
    pages = [Figure((8.27, 11.69)) for _ in range(2)]
    for page in pages:
        for y in (*np.arange(0.95, 0.83, -0.014), *np.arange(0.535, 0.42, -0.014)):
            page.text(0.08, y, PROSE, size=10)
    plot = pages[0].add_axes((0.14, 0.61, 0.33, 0.2), xlabel="Temperature (°C)", ylabel="Mass (%)")
    plot.plot(CELSIUS, mass_pct(420, 60), "k")
    spectrum = pages[0].add_axes((0.14, 0.15, 0.33, 0.2), xlabel="2θ (°)", ylabel="Intensity")
    spectrum.plot(CELSIUS / 10, 5 + np.sin(CELSIUS / 30))
    table = pages[0].add_axes((0.58, 0.15, 0.33, 0.2))
    table.axis("off")
    table.table(np.arange(10, 250, 10).reshape(8, 3), loc="center")
    embedded = pages[1].add_axes((0.1, 0.1, 0.6, 0.3))
    embedded.axis("off")
    embedded.imshow(opened(two_fuels()), interpolation="none")
    with PdfPages(file := io.BytesIO()) as pdf:
        for page in pages:
            pdf.savefig(page)
    return file.getvalue()


def test_drawn_and_embedded_plots_are_found_but_no_spectrum_or_table():
    (first, drawn), (second, embedded) = plot_pictures(article(), check_page_count)
    (curve,), (coal, sludge) = digitize(drawn).curves, digitize(embedded).curves
    assert (first, second, coal.label, sludge.label) == (1, 2, "Coal", "Sludge")
    assert error_pct(curve, mass_pct(420, 60)) < 0.4 and error_pct(coal, mass_pct(480, 85)) < 0.4


def test_a_damaged_pdf_is_refused():
    with pytest.raises(RefusedError, match="damaged"):
        plot_pictures(b"%PDF-1.4\n1 0 obj", check_page_count)
