"""The part of the runtimes' contract that needs a world outside."""

from tests.datapath.support import Box
from tests.network.test_outbound import reaches, set_network
from tests.support.runtimes import SIZE, runtime

__all__ = ["runtime"]


def test_egress_follows_the_rules(server, account, outside, runtime):
    with Box.created(server, account, runtime=runtime, **SIZE) as box:
        assert box.sh(f"curl -sS https://api.ok.test:{outside.https.port}/") == "ok"
        download = f"curl -sS http://api.ok.test:{outside.http.port}/zeros/8 | wc -c"
        assert int(box.sh(download)) == 8 * 2**20
        assert not reaches(box, "sneaky.test", outside.http.port)

        set_network(box, egress="allowlist", allow=["other.ok.test"])
        assert reaches(box, "other.ok.test", outside.http.port)
        assert not reaches(box, "api.ok.test", outside.http.port)

        set_network(box, egress="none")
        assert not reaches(box, "other.ok.test", outside.http.port)
