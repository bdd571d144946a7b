import secrets
import string


def new_id() -> str:
    """An id that also serves as a host name and a DNS label."""
    rest = (secrets.choice(string.ascii_lowercase + string.digits) for _ in range(11))
    return secrets.choice(string.ascii_lowercase) + "".join(rest)
