"""DotA 2 heroes' positions, as the importer's table."""


def position_table(places):
    """`places[second][slot]` is x + yj in cells, or 0 before the hero exists."""
    names = [f"{part}{slot}" for slot in range(10) for part in ("x", "y", "vec_x", "vec_y")]
    lines = [",".join(["tick", "n1", "n2", *names])]
    for second, heroes in enumerate(places):
        cells = [30 * second, 5, 5]
        for hero in heroes:
            (x, vec_x), (y, vec_y) = divmod(hero.real, 2), divmod(hero.imag, 2)
            cells += [2 * x, 2 * y, 128 * vec_x, 128 * vec_y]
        lines.append(",".join(map(str, cells)))
    return "\n".join(lines) + "\n"


def skirmish(deaths, seconds=120):
    """Heroes 0 to 8 mill about mid-map and 9 far off. `deaths` maps slots to (from, until)."""

    def place(slot, second):
        died, back = deaths.get(slot, (seconds, seconds))
        if second >= back:
            return (74 + 75j if slot < 5 else 182 + 177j) + (second - back) / 4
        return (120 + slot + 128j if slot < 9 else 170 + 80j) + min(second, died) % 8 / 4

    return [[place(slot, second) for slot in range(10)] for second in range(seconds)]
