def test_the_page_the_api_and_the_command_explain_a_blend_alike(stocked, web):
    found = stocked.ask("explain", "mix")
    assert web.get("/api/predictions/explanation", params={"material": "mix"}).json() == found
    page = web.get("/material", params={"name": "mix"}).text
    assert "Why it melts there" in page and "no melting test of an analysed ash" in page
    assert web.get("/api/predictions/explanation", params={"material": "nix"}).status_code == 404
