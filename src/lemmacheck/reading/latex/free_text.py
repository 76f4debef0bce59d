"""Typesets a name that may be any text, such as ∇f(x_{t+1}). Only commands that are listed here can come out."""

import re
import unicodedata
from collections.abc import Iterator

from lemmacheck import limits
from lemmacheck.reading.latex.vocabulary import GREEK
from lemmacheck.syntax.glyphs import LOWERED, RAISED_DIGITS, RAISED_LETTERS, face, ordinary
from lemmacheck.syntax.tokens import spelled_out

_COMMANDS = dict(
    pair.split(":")
    for pair in """
    ∇:nabla ∂:partial ∞:infty ℓ:ell ϕ:phi φ:varphi ϵ:epsilon ε:varepsilon ϑ:vartheta ϱ:varrho ∑:sum ∏:prod ∫:int
    ≤:le ≥:ge ≠:ne ∈:in ∉:notin ∼:sim ~:sim ≈:approx ≡:equiv ∝:propto ≪:ll ≫:gg ≲:lesssim ≳:gtrsim ⪯:preceq
    ⪰:succeq →:to ←:leftarrow ↦:mapsto ⇒:Rightarrow ⊂:subset ⊆:subseteq ⊃:supset ⊇:supseteq ∪:cup ∩:cap
    ∖:setminus ∅:emptyset ·:cdot ⋅:cdot ×:times ⊗:otimes ⊕:oplus ⊙:odot ∘:circ ±:pm ∓:mp ∗:ast *:ast ⋆:star
    •:bullet †:dagger ⊤:top ⊥:perp ∧:wedge ∨:vee ¬:lnot ∀:forall ∃:exists ‖:Vert ∥:Vert ∣:mid ⟨:langle ⟩:rangle
    ⌊:lfloor ⌋:rfloor ⌈:lceil ⌉:rceil …:dots ♯:sharp √:surd {:lbrace }:rbrace \\:backslash ^:wedge
    """.split()
)
_OTHERS = {"−": "-", "′": "'", "⟦": "(", "⟧": ")", "⁅": "[", "⁆": "]", **{c: f"\\{c}" for c in "#%&_"}}
_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0307": "dot", "\u0308": "ddot", "\u030c": "check"}
_ACCENTS |= {"\u0306": "breve", "\u0332": "underline", "\u0301": "acute", "\u0300": "grave"}
_FONTS = {"BOLD": "mathbf", "DOUBLE-STRUCK": "mathbb", "FRAKTUR": "mathfrak", "BLACK-LETTER": "mathfrak"}
_FONTS |= {"SCRIPT": "mathcal", "BOLD SCRIPT": "mathcal"}
_PIECE = re.compile(
    rf"[{LOWERED}]+|[{RAISED_DIGITS}{RAISED_LETTERS}ᵀ⁺⁻]+|\\?[A-Za-z]{{2,}}(?![\u0300-\u036f])|[0-9]+|'+|\s+|.[\u0300-\u036f]*",
    re.DOTALL,
)


def typeset(text: str) -> str:
    """In brackets, if it would look like more than one factor."""
    latex = _row(
        iter(_PIECE.findall(unicodedata.normalize("NFD", text).replace("=\u0338", "≠").replace("∈\u0338", "∉"))), 0
    )
    outside = text
    for _ in range(limits.NESTING):
        outside = re.sub(r"[(\[{⟨⟦⁅][^(\[{⟨⟦⁅)\]}⟩⟧⁆]*[)\]}⟩⟧⁆]|‖[^‖]*‖|[\^_][-+]", "x", outside)
    return f"({latex})" if re.search(r"[-+−/<>=≤≥±∑∫]", outside) else f"{{{latex}}}"


def _row(pieces: Iterator[str], depth: int) -> str:
    """Up to the brace that closes it. A script that would be a second one gets an empty base."""
    parts: list[str] = []
    scripts, braces = "^_", 0
    for piece in pieces:
        if piece == "}" and depth and not braces:
            break
        braces += (piece == "{") - (piece == "}" and braces > 0)
        sort, latex = _script(piece, pieces, depth)
        if sort:
            parts.append(f"{'{}' * (sort in scripts)}{sort}{{{latex}}}")
            scripts = sort if sort in scripts else scripts + sort
        else:
            parts.append(" " + _atom(piece))
            scripts = ""
    return "".join(parts).strip()


def _script(piece: str, pieces: Iterator[str], depth: int) -> tuple[str, str]:
    if piece in ("^", "_") and depth < limits.NESTING and (following := next(pieces, "")):
        return piece, _row(pieces, depth + 1) if following == "{" else _atom(following)
    if piece[0] in "'′*":
        return "^", r"\ast" if piece == "*" else r"\prime " * len(piece)
    if piece[0] in f"{LOWERED}{RAISED_DIGITS}{RAISED_LETTERS}ᵀ⁺⁻":
        return "_" if piece[0] in LOWERED else "^", " ".join(map(_atom, ordinary(piece)))
    return "", ""


def _atom(piece: str) -> str:
    word = piece.removeprefix("\\")
    if word in (*GREEK, "varepsilon") or (word != piece and word in _COMMANDS.values()):
        return rf"\{word}"
    if re.fullmatch(r"\\?[A-Za-z]{2,}", piece):
        return r"\backslash " * (word != piece) + (
            rf"\mathrm{{{word}}}" if len(word) > 2 or word in ("tr", "KL") else word
        )
    if piece.isspace():
        return r"\,"
    if re.fullmatch(r"[0-9]+|'+|[A-Za-z()\[\]+\-/=<>|,.;:!?@]", piece):
        return piece.replace("'", r"\prime ")
    if piece[-1] in _ACCENTS and len(piece) > 1:
        return rf"\{_ACCENTS[piece[-1]]}{{{_atom(piece[:-1])}}}"
    if piece in _COMMANDS or piece in _OTHERS:
        return _OTHERS.get(piece) or rf"\{_COMMANDS[piece]}"
    if len(letter := ordinary(piece)) == len(piece) == 1 and letter != piece:
        font = _FONTS.get(face(piece)) if letter.isascii() else "boldsymbol" * (face(piece) == "BOLD")
        return rf"\{font}{{{_atom(letter)}}}" if font else _atom(letter)
    if spelled_out(piece) in GREEK:
        return rf"\{spelled_out(piece)}"
    return rf"\mathrm{{{''.join(f'U{ord(character):04X}' for character in piece)}}}"
