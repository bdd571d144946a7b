from tests.datapath.conftest import box, owner, shared_box

__all__ = ["box", "owner", "shared_box"]
