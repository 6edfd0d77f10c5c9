"""SIGKILL while twenty clients rate. `make crash-test` does it a hundred times."""

import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx

from human_eval.study.importing import import_ratings
from tests.fixtures.servers import App
from tests.fixtures.studies import CRITERIA

KILLS = int(os.environ.get("MEDQU_TEST_KILLS", 3))


def test_no_acknowledged_rating_is_lost_doubled_or_partial(tmp_path):
    rng = random.Random(0)
    with App(tmp_path) as app:
        study = app.lab.create(200 + 20 * KILLS, annotators=[f"a{n}" for n in range(20)])
        tokens = [app.lab.begin(link) for link in study.links.values()]
        acknowledged = {token: {} for token in tokens}
        in_hand = dict.fromkeys(tokens)  # the item that each client last saw
        rating = threading.Event()

        def client(token):
            with app.client() as http:
                try:
                    item = http.post("/rate/api/open", json={"token": token}).json()["item"]
                    if last := in_hand[token]:
                        # The same item and sides; or the next, if only the reply was lost.
                        assert item == last or item["position"] == last["position"] + 1
                    item = last or item  # as a browser does, send the unacknowledged one again
                    while item:
                        in_hand[token] = item
                        choice = ["A", "B", "tie"][item["position"] % 3]
                        answer = {
                            "position": item["position"],
                            "choices": dict.fromkeys(CRITERIA, choice),
                        }
                        reply = http.post("/rate/api/save", json={"token": token, **answer})
                        reply.raise_for_status()
                        acknowledged[token][item["question"]] = (choice, item["summaries"][0])
                        item = reply.json()["item"]
                        rating.set()
                except httpx.TransportError:
                    return

        (tmp_path / "r.csv").write_text(
            "criterion,rater,item,system_a,system_b,choice\nc,r,1,x,y,A"
        )
        for kill in range(KILLS):
            rating.clear()
            with ThreadPoolExecutor(20) as pool:
                clients = [pool.submit(client, token) for token in tokens]
                try:
                    assert rating.wait(60)
                    if kill == 0:  # another process reports and imports meanwhile
                        app.lab.report(study.name)
                        import_ratings(app.lab.database, "meanwhile", tmp_path / "r.csv", False)
                    time.sleep(rng.uniform(0.05, 0.8))
                finally:
                    app.kill()
                for finished in clients:
                    finished.result()
            app.start()

        stored = app.lab.report(study.name).tables["ratings"]
        assert app.lab.count("judgement") == len(stored) + 1  # none twice; the 1 is the import
        assert set(stored.groupby(["rater", "item"]).size()) == {4}
        for number, token in enumerate(tokens, start=1):
            own = stored[stored["rater"] == f"R{number}"]
            kept = {row.question: (row.choice, row.summary_a) for row in own.itertuples()}
            assert acknowledged[token].items() <= kept.items()
            assert len(kept) <= len(acknowledged[token]) + 1
        print(f"{KILLS} kills, {sum(map(len, acknowledged.values()))} acknowledged ratings")
