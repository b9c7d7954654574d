from scripts.driving import Server, settle


def test_damaged_casework_is_named_on_the_page_and_recovered_there(tab, claims, workspace):
    dataset = claims({})
    dataset.records.append("note", "P1", {"text": "kept"})
    workspace.records_file.write_bytes(b"something else " * 1000)
    with Server(workspace.home) as server:
        tab.goto(f"{server.url}/upload?dataset={dataset.id}")
        tab.get_by_text("records.sqlite is damaged").wait_for()
        settle(tab)
        tab.get_by_role("button", name="Recover").click()
        tab.get_by_role("heading", name="Datasets").wait_for()
    assert dataset.records.get("note", "P1").body == {"text": "kept"}
