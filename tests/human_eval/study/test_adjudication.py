import pytest

from human_eval.rating import flow
from human_eval.study import annotators, protocols, settings
from human_eval.study.adjudication import adjudicate
from human_eval.study.importing import import_ratings
from storage.errors import InputError
from tests.fixtures.studies import outputs_frame, side_of


def number(item):
    return int(item.question.split()[1])


def prefers_north_on(*numbers):
    return lambda item: side_of("north" if number(item) in numbers else "south", item.summaries)


@pytest.mark.parametrize(
    ("protocol", "lowest", "highest", "disputed"),
    [
        ("best-worst", 0, 1, True),
        ("best-worst", 0, 0, False),
        ("preference", 1, 2, False),
        ("preference", -2, 0, True),
        ("grading", 1, 2, True),
        ("likert", 4, 5, False),
        ("likert", 3, 5, True),
    ],
)
def test_what_is_a_dispute(protocol, lowest, highest, disputed):
    assert protocols.protocol_named(protocol).in_dispute(lowest, highest) == disputed


@pytest.mark.parametrize("ratings", [None, 2])
def test_only_disputed_items_go_to_the_adjudicator(any_lab, ratings):
    lab, study = any_lab, any_lab.create(4, ratings_per_item=ratings)
    lab.rate(study.links["ann"])
    lab.rate(study.links["bob"], prefers_north_on(1, 3))
    with pytest.raises(InputError, match="third person"):
        adjudicate(lab.database, lab.links, study.name, ["Bob"])
    settings.set_closed(lab.database, study.name, True)
    link = adjudicate(lab.database, lab.links, study.name, ["carol"]).links["carol"]
    seen = lab.rate(link)
    assert sorted(map(number, seen)) == [1, 3]
    assert not any(item.choices for item in seen)
    assert flow.current_screen(lab.database, lab.begin(study.links["ann"])).kind == "closed"
    settings.set_closed(lab.database, study.name, True)
    assert flow.current_screen(lab.database, lab.begin(link)).kind == "closed"


def test_adjudicating_again_adds_new_disputes_and_ignores_the_excluded(lab):
    study = lab.create(3, annotators=["ann", "bob", "eve"])
    lab.rate(study.links["ann"])
    lab.rate(study.links["eve"], lambda item: "tie")
    annotators.change_annotators(lab.database, lab.links, study.name, ["eve"], "exclude")
    assert adjudicate(lab.database, lab.links, study.name, ["carol"]).links == {}
    links = set()
    for _ in range(2):
        (disputed,) = lab.rate(study.links["bob"], prefers_north_on(0, 1, 2), most=1)
        link = adjudicate(lab.database, lab.links, study.name, ["carol"]).links["carol"]
        assert [item.question for item in lab.rate(link)] == [disputed.question]
        links.add(link)
    assert len(links) == 1


def test_imported_ratings_are_adjudicated_if_they_have_texts(lab, tmp_path):
    rows = [f"style,{rater},1,x,y,{choice}" for rater, choice in ("pA", "qB")]
    header, file = "criterion,rater,item,system_a,system_b,choice", tmp_path / "r.csv"
    file.write_text("\n".join([header, *rows]))
    import_ratings(lab.database, "bare", file, False)
    with pytest.raises(InputError, match="no texts"):
        adjudicate(lab.database, lab.links, "bare", ["carol"])
    with_texts = [f"{header},question,summary_a,summary_b", *(f"{r},Why?,One,Two" for r in rows)]
    file.write_text("\n".join(with_texts))
    import_ratings(lab.database, "whole", file, False)
    (item,) = lab.rate(adjudicate(lab.database, lab.links, "whole", ["carol"]).links["carol"])
    assert (item.question, sorted(item.summaries)) == ("Why?", ["One", "Two"])


@pytest.mark.parametrize("protocol", ["grading", "likert"])
def test_a_summary_that_two_systems_wrote_is_rated_once(lab, protocol):
    frame = outputs_frame(2)
    frame.loc[0, "mtl"] = "north  0?"
    seen = lab.rate(lab.create(frame, protocol=protocol).links["ann"], lambda item: "2")
    assert sorted(item.summaries[0] for item in seen) == ["north 0?", "north 1?", "south 1?"]
