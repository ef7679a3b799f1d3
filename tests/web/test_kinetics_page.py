from tests.support.tg_runs import CHAR, as_csv, reacting


def test_the_page_shows_the_energies_and_the_numbers_of_the_command(
    sqlite_plant, serve, visitor_at
):
    plant = sqlite_plant
    for rate in (5, 10, 20):
        options = ("--material", "char", "--atmosphere", "air")
        plant.record(as_csv(reacting(CHAR, rate)), *options, name=f"{rate}.csv")
    plant.run()
    web = visitor_at(serve(plant))
    address = web.open("/material?name=char").links["Kinetics"]
    page = web.open(f"{address}&heating_rate_c_min=15&temperature_c=500")
    (peak,) = plant.ask("kinetics", "char", "--heating-rate", 15, "--quantity", "peak_c")
    assert f"{peak['value']:.0f} {peak['low']:.0f} to {peak['high']:.0f} °C" in page.text
    assert "Kissinger all 520 140" in page.text and "0.98, burnout" in page.text
    assert "Activation energy in air" in page.text and "Fit, 10" in page.html
    assert "heating rate of" in web.open(f"{address}&heating_rate_c_min=-1").text
    assert web.open("/kinetics?name=nothing").status == 404
