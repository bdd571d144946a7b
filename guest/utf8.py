def whole_characters(data: bytes) -> int:
    """How much of `data` is left without a last character that is not complete yet."""
    for count in range(1, min(3, len(data)) + 1):
        byte = data[-count]
        if byte & 0xC0 != 0x80:
            length = 1 if not 0xC2 <= byte <= 0xF4 else 2 if byte < 0xE0 else 3 + (byte >= 0xF0)
            return len(data) - (count if count < length else 0)
    return len(data)
