"""Fante, cavallo and re, drawn from a card's top left corner."""

from typing import NamedTuple

from scopa_env.pictures import palette as ink
from scopa_env.pictures import suits
from scopa_env.pictures.shapes import (
    Drawing,
    area,
    cord,
    disc,
    dot,
    line,
    oval,
    paired,
    place,
    symmetric,
)


class _Livery(NamedTuple):
    coat: str
    trim: str
    cloak: str
    hair: str
    horse: str
    mane: str


_LIVERIES = (
    _Livery(ink.GOLD, ink.BLUE, ink.RED, ink.BROWN, ink.WHITE, ink.DARK_GOLD),
    _Livery(ink.RED, ink.GOLD, ink.GREEN, ink.DARK_BROWN, ink.TAN, ink.DARK_BROWN),
    _Livery(ink.BLUE, ink.GOLD, ink.RED, ink.DARK_BROWN, ink.GREY, ink.DARK_BROWN),
    _Livery(ink.GREEN, ink.RED, ink.GOLD, ink.BROWN, ink.BROWN, ink.DARK_BROWN),
)


def _head(hair: str) -> Drawing:
    eye = oval(3.7, -0.6, 1.1, 1.3, ink.INK, None) + line("M2 -3.4 Q4 -4.6 6 -3.2", width=0.6)
    return (
        symmetric("M0 -12 C11 -12 12 -2 12 4 Q15 11 8 12", hair)
        + symmetric("M0 6 L3.6 6 L4 16", ink.SKIN, width=0.8)
        + symmetric("M0 -9 Q8.6 -9 8.4 0 Q8 9 0 11", ink.SKIN, width=0.8)
        + paired(eye + dot(5, 3.8, 1.8, ink.BLUSH))
        + line("M0 0 L-1.2 3.8 L0.6 4", width=0.6)
        + line("M-2.2 6.6 Q0 8 2.2 6.6", ink.RED, 1)
    )


def _capped_head(livery: _Livery) -> Drawing:
    return (
        _head(livery.hair)
        + area("M-3 -13 C-6 -28 -18 -29 -24 -19 Q-19 -21 -18 -19 Q-12 -19 -8 -11", ink.WHITE)
        + line("M-5 -13 Q-11 -25 -19 -23", width=0.5)
        + area("M-11 -7 C-18 -15 -4 -20 5 -18 C17 -17 17 -10 11 -7", livery.coat)
        + cord("M-10 -7 Q0 -9.6 10 -7", livery.trim, 2.4)
    )


def _held(suit: int, x: float, y: float) -> Drawing:
    """A hand at a point, holding up the suit's sign."""
    rise, scale = ((18, 1.1), (17, 1.05), (25, 0.98), (25, 0.98))[suit]
    return place(suits.sign(suit), x, y - rise, scale) + (
        oval(x, y + 1, 4.2, 3.8, ink.SKIN, width=0.8)
        + line(f"M{x} {y} L{x + 3.6} {y} M{x} {y + 2.2} L{x + 3.4} {y + 2.2}", width=0.5)
    )


def _ground() -> Drawing:
    tuft = line("M0 0 L-2 -5 M1 0 L1.5 -6 M2 0 L5 -4", ink.GREEN, 0.9)
    return oval(58, 184, 46, 6, "#cfe0a0", None) + place(tuft, 17, 184)


def _fante(suit: int, livery: _Livery) -> Drawing:
    hose = "M2 122 L16 122 Q16 140 13 149 Q15 158 11 172 L6 172 Q4 158 5 149 Q2 138 2 122"
    boot = area("M5 166 L12.6 166 L11.6 177 Q16 181 21 182 Q22 185 18 185 L5 184", ink.DARK_BROWN)
    boot += area("M3.6 162 L14.6 162 L13.6 168 L4.4 168", ink.TAN)
    body = (
        symmetric("M0 62 L16 64 Q27 100 29 140 Q14 146 0 142", livery.cloak)
        + area(hose, ink.WHITE)
        + place(area(hose, livery.trim), flip=True)
        + paired(boot)
        + cord("M-16 70 L-29 88 L-16 99", livery.trim, 7)
        + cord("M16 70 L27 91 L38 82", livery.trim, 7)
        + symmetric("M0 60 L15 64 Q16 84 11 98 Q19 112 21 127 Q10 132 0 132", livery.coat)
        + symmetric("M0 126 Q10 126 20 122 L21 128 Q10 132 0 132", livery.trim, width=0.8)
        + paired(line("M4 102 L6 125 M8 102 L14 123", width=0.6))
        + symmetric("M0 96 L11.6 95 L12.6 100 L0 101", ink.DARK_BROWN, width=0.8)
        + disc(0, 98.5, 3, ink.GOLD, width=0.8)
        + paired(oval(17, 70, 7, 8, livery.coat) + line("M16 65 Q19 70 17 75", livery.trim, 1.6))
        + tuple(shape for y in (75, 82, 89) for shape in disc(0, y, 1.5, ink.WHITE, width=0.6))
        + oval(-14, 99, 4, 3.4, ink.SKIN, width=0.8)
        + place(_capped_head(livery), 0, 46, 1.08, -3)
        + paired(area("M0 64 L4.6 59.6 L11 63 L6 70", ink.WHITE, width=0.8))
    )
    return _ground() + place(body, 55) + _held(suit, 96, 78)


def _horse(livery: _Livery) -> Drawing:
    """At a trot, towards the left."""
    far_legs = (
        "M42 132 L43 158 L44 177 L49 177 L49 158 L54 134 "
        "M68 134 Q70 148 75 156 L68 177 L73 177 L82 156 L82 134"
    )
    body = (
        "M27 75 Q20 79 17 87 L8 101 Q7 108 14 108 Q19 106 22 101 Q28 100 31 95 "
        "Q33 106 29 119 Q28 124 29 127 L15 134 Q11 137 13 141 L19 157 L24 155 L20 141 L40 138 "
        "Q58 145 74 138 Q78 150 87 157 L85 178 L90.6 178 L94 155 Q89 146 94 135 "
        "C102 120 96 108 82 108 L54 108 C50 90 43 74 27 75"
    )
    hoof = area("M-3 0 L3 0 L3.4 6 L-5.4 6", ink.INK, None)
    tail = "M92 111 C108 102 113 118 109 128 Q107 134 110 141 C99 138 102 120 95 118"
    mane = "M26 74 C44 68 55 86 58 107 L50 105 L51 101 L45 97 L46 93 L39 88 L40 84 L32 80"
    return (
        area(far_legs, livery.horse)
        + area(tail, livery.mane)
        + area(body, livery.horse)
        + place(hoof, 46.5, 177)
        + place(hoof, 70.5, 177)
        + place(hoof, 87.8, 178)
        + place(hoof, 21.4, 155.5, turn=-24)
        + area(mane, livery.mane)
        + area("M26 78 Q23 72 25 66 Q31 71 31 78", livery.horse)
        + area("M26 75 Q18 75 16 84 Q22 82 26 75", livery.mane, width=0.7)
        + disc(22, 86.5, 1.5, ink.INK, ink.WHITE, 0.5)
        + dot(11.4, 102.4, 0.9)
        + line("M13 95 L20 102 M29 80 L27 92 L17 99", ink.RED, 1.4)
        + cord("M30 117 Q38 124 50 120", ink.RED, 2.6)
        + disc(37, 124, 2.6, ink.GOLD, width=0.7)
        + area("M48 106 L82 106 L83 133 Q66 139 48 133", livery.cloak)
        + line("M51 130 Q66 135 80 130 L79.4 110", ink.WHITE, 1.3)
    )


def _cavallo(suit: int, livery: _Livery) -> Drawing:
    return (
        _ground()
        + _horse(livery)
        + area("M66 60 L76 62 Q84 90 100 100 Q88 108 72 104", livery.cloak)
        + cord("M66 104 L54 117 L58 132", livery.trim, 8)
        + area("M52.6 126 L62 124 L63 145 L49 147 Q46 145 55 140", ink.DARK_BROWN)
        + cord("M75 68 L86 83 L95 75", livery.trim, 6)
        + area(
            "M64 58 L77 62 Q77 80 73 92 Q79 100 79 109 Q64 114 52 106 L56 92 L52 62", livery.coat
        )
        + cord("M56 92.5 L73 92.5", ink.DARK_BROWN, 2.6)
        + cord("M74 64 L58 89", livery.trim, 2.6)
        + line("M18 101 Q36 112 47 92", ink.DARK_RED, 1.1)
        + cord("M54 68 L53 84 L48 90", livery.trim, 6)
        + disc(46.5, 92, 3.5, ink.SKIN, width=0.8)
        + oval(54, 67, 6, 7, livery.coat)
        + oval(76, 67, 6, 7, livery.coat)
        + place(_capped_head(livery), 64, 44, 1, 3)
        + place(paired(area("M0 4 L4.4 0 L10 3 L5 9", ink.WHITE, width=0.8)), 63.6, 56.5)
        + _held(suit, 97, 72)
    )


def _re(suit: int, livery: _Livery) -> Drawing:
    beard = ink.GREY if suit in (suits.DENARI, suits.SPADE) else livery.hair
    spots = ((16, 100), (18, 120), (20, 140), (22, 160), (11, 71), (18, 67))
    ermine = tuple(
        shape for x, y in spots for shape in place(symmetric("M0 -2 L1.2 2", ink.INK, None), x, y)
    )
    head = (
        _head(beard)
        + symmetric("M0 9 Q5 9 8.4 2 Q11 15 0 24", beard, width=0.8)
        + paired(area("M0 4.6 Q4 3.6 7.4 8 Q3 8.4 0 6", beard, width=0.6))
        + line("M0 12 L0 20 M-4 12 L-3 17 M4 12 L3 17", width=0.5)
        + place(suits.crown(), 0, -7, 0.98)
    )
    body = (
        paired(area("M3 174 L11 174 Q14 181 20 183 Q20 186 16 186 L3 185", ink.DARK_RED))
        + symmetric("M0 60 L20 63 Q31 76 31 110 L33 176 Q16 180 0 176", livery.cloak)
        + symmetric("M0 64 L12 64 L20 177 Q10 180 0 180", livery.coat)
        + symmetric("M0 170 Q10 170 19 168 L20 177 Q10 180 0 180", livery.trim, width=0.8)
        + cord("M0 110 L0 168", livery.trim, 3.6)
        + paired(area("M10 70 L18 70 L27 177 L19 178", ink.WHITE, width=0.8))
        + symmetric("M0 105 L12.6 104 L13 110 L0 111", livery.trim, width=0.8)
        + disc(0, 108, 3.6, ink.GOLD, width=0.8)
        + cord("M22 76 L30 97 L39 87", livery.coat, 8)
        + symmetric("M0 58 L10 58 Q24 61 27 76 Q14 84 0 80", ink.WHITE)
        + paired(ermine)
        + line("M-10 81 Q0 98 10 81", ink.DARK_GOLD, 1.8)
        + disc(0, 91, 3.6, ink.RED, ink.DARK_GOLD, 1.4)
        + cord("M-25 84 L-30 102 L-22 110", livery.coat, 8)
        + cord("M-16 128 L-33 80", ink.GOLD, 2)
        + place(suits.flower(), -34, 77, 0.9)
        + disc(-22, 111, 4.2, ink.SKIN, width=0.8)
        + place(head, 0, 45, 1.12)
    )
    return _ground() + place(body, 55) + _held(suit, 97, 82)


def figure(suit: int, rank: int) -> Drawing:
    return {8: _fante, 9: _cavallo, 10: _re}[rank](suit, _LIVERIES[suit])
