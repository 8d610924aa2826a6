import logging
import time

from distributed import LocalCluster

from tickwise.cli.cluster import connect_to_cluster


def test_client_logs_no_traceback_when_it_closes_after_losing_scheduler(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("distributed.client"), "handlers", [caplog.handler])
    options = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": None}

    with LocalCluster(**options) as cluster, connect_to_cluster(cluster.scheduler_address) as client:
        cluster.scheduler.stop()  # stops listening
        for comm in list(cluster.scheduler.client_comms.values()):
            cluster.loop.add_callback(comm.abort)
        for _ in range(500):
            if client.status != "running":
                break
            time.sleep(0.01)
        assert client.status == "connecting"

    assert [
        record for record in caplog.records if record.exc_info and record.name == "distributed.client"
    ] == []
