"""Made-up addresses for names, so that the gateway learns the name that a program asked for."""

import socket

from guest.network import ADDRESS

_FIRST = int.from_bytes(socket.inet_aton(ADDRESS)) + 255
# When all are taken, the one that was given out longest ago is used again.
_COUNT = 16_384

_names: list[str] = []
_numbers: dict[str, int] = {}
_given = 0


def address_for(name: str) -> bytes:
    global _given
    if name not in _numbers:
        number = _numbers[name] = _given % _COUNT
        if number < len(_names):
            del _numbers[_names[number]]
        _names[number : number + 1] = [name]
        _given += 1
    return (_FIRST + _numbers[name]).to_bytes(4)


def host_at(address: bytes) -> str:
    """The name that it stands for, or else the address itself."""
    number = int.from_bytes(address) - _FIRST
    return _names[number] if 0 <= number < len(_names) else socket.inet_ntoa(address)
