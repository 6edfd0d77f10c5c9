from human_eval.pages.workspace import Workspace, study_choices
from human_eval.study.example import ensure_example


def test_page_opens_on_the_owners_newest_study_though_the_example_is_newer(lab):
    for name in ("pilot", "main"):
        lab.create(name=name)
    ensure_example(lab.database, lab.links)
    workspace = Workspace(lab.database, lab.links, None)
    assert study_choices(workspace)["value"] == "main"
    assert study_choices(workspace, "example")["value"] == "example"
